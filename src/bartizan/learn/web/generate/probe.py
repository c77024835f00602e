"""Paths that only someone hunting for a secret asks for, and the paths that sites do serve."""

RULES = {
    "probe": """
        «probed_folder?»/«secret_file»¦«probed_folder?»/«secret_file»¦/«secret_file»¦/«dot_file»
        «probed_folder?»/«repository_file»¦/«dot_file»¦«probed_folder?»/«leftover»¦«debug_page»
        /«dump»¦«dump_folder?»/«dump»¦«dump_folder?»/«dump»¦«log_folder?»/«log_file»¦«debug_page»
        «shell_folder?»/«shell_name».«server_script»¦«shell_folder?»/«shell_name».«server_script»
        «debug_page»¦«upload_folder»/«identifier».php¦«config_folder»/«config_word».«private_type»¦«config_folder?»/«config_file»
        «config_folder?»/«config_file»¦«probed_folder?»/.env«env_ending?»¦/«key_file»
        «probed_folder»/«known_dot_file»¦«folders»/«repository_file»
    """,
    "probed_folder": """
        /«noun»¦/«noun»¦/«word»¦/«word»/«word»¦/laravel¦/backend¦/vendor/«word»¦/old¦/dev¦/core¦/
        /wp-content¦/@fs
    """,
    "env_ending": """
        .«stage_name»¦.«stage_name»¦.«stale»¦.«stage_name».local¦_«word»¦.«word»¦~¦«digit»¦.example
        .js
    """,
    "stage_name": "local¦prod¦production¦dev¦development¦staging¦stage¦test¦live¦docker",
    "stale": "bak¦bak¦old¦orig¦save¦swp¦swo¦backup¦tmp¦dist¦copy¦bkp¦sample¦1¦inc¦txt",
    "repository_file": """
        .git/config¦.git/config¦.git/HEAD¦.git/index¦.git/¦.git¦.git/«segments»¦.git/logs/HEAD
        .svn/entries¦.svn/wc.db¦.svn/«word?»¦.hg/«word?»¦.bzr/«word?»¦CVS/Entries¦CVS/Root
        .gitignore¦.git-credentials¦.gitconfig¦.gitmodules¦.gitlab-ci.yml¦_darcs/«word?»
    """,
    "known_dot_file": """
        .DS_Store¦.htaccess¦.htpasswd¦.htaccess.«stale»¦.ht«letters»¦.«word»_history¦.bash_history
        .bashrc¦.npmrc¦.netrc¦.ssh/«key_file?»¦.aws/credentials¦.aws/config¦.docker/config.json
        .kube/config¦.vscode/sftp.json¦.vscode/«word».json¦.idea/«word».xml¦.ftpconfig¦.s3cfg
        .user.ini¦.pgpass¦.«word».php.swp¦.travis.yml¦.circleci/config.yml¦.dockerignore
        .mysql_history¦.terraform/«word?»¦.claude/«word».json¦.cursor/«word».json
    """,
    "dot_file": """
        «known_dot_file»¦.«identifier»¦.«identifier»¦.«letters»/¦.«identifier»/¦.«letter»«digit»/
        .«letters»/«word»/«word».«setting_type»¦.«letters»/«word»/¦.«word»rc¦.«word».«setting_type»
        .«word»/«word».«setting_type»¦.«word»-«word»¦.«word»ignore¦.«word».«letters»¦.«word»/config
        .«word»/«word»/«word».«setting_type»¦.«word»/credentials¦.«word»-«word»/¦.«word».php
        .«word».«word».«setting_type»
    """,
    "setting_type": "yml¦yaml¦json¦xml¦conf¦cfg¦ini¦toml¦env¦txt¦js¦sh¦log",
    "key_file": "id_rsa¦id_rsa¦id_dsa¦id_ed25519¦id_ecdsa¦authorized_keys¦known_hosts¦id_rsa.pub",
    "secret_word": """
        secret¦secrets¦credentials¦password¦passwords¦passwd¦pass¦private¦privatekey¦aws¦pwd
        aws_credentials
    """,
    "secret_file": """
        «key_file»¦«secret_word».«setting_type»¦«secret_word».«setting_type»¦«word».env¦«word».key
        «word»-key.pem¦«word»_key.pem¦privkey.pem¦key.pem¦sftp-config.json¦sftp.json¦«word».tfstate
        ftpsync.settings¦«word».tfvars¦«word».kdbx¦«word».ppk¦«word».passwd¦htpasswd¦«word».pwd
        «word».jks¦service-account.json¦client_secrets.json¦«word»_«secret_word».«setting_type»
        ws_ftp.«setting_type»¦Thumbs.db¦«word».pfx
    """,
    "config_folder": """
        /config¦/config¦/conf¦/configs¦/app/config¦/app/etc¦/inc¦/includes¦/«noun»¦/«noun»/config
        /WEB-INF¦/WEB-INF/classes¦/etc¦/src
    """,
    "config_word": """
        config¦config¦configuration¦settings¦database¦db¦parameters¦application¦local¦connect¦conn
        wp-config¦local_settings¦«word»_config¦«word»-config
    """,
    "config_file": """
        «config_word».«private_type»¦«config_word».«private_type»¦«identifier».«daemon_type»
        «config_word».«stage_name».«private_type»¦«identifier».«daemon_type»¦wp-config.php
        web.config¦config.inc.php¦docker-compose.yml¦docker-compose.«word».yml¦Dockerfile¦Gemfile
        composer.lock¦composer.json¦Gemfile.lock¦package-lock.json¦yarn.lock¦Vagrantfile¦Jenkinsfile
        php.ini¦global.asa¦pom.xml¦build.gradle¦«word».csproj¦«word».sublime-workspace¦phpunit.xml
        appsettings.Production.json¦«word».iml¦Procfile¦env.php¦«word».config¦configuration.php
        LocalSettings.php¦config.php
    """,
    "private_type": "yml¦yaml¦ini¦inc¦conf¦cfg¦properties¦py¦rb¦toml¦env¦old¦bak¦inc.php",
    "daemon_type": "conf¦cfg¦ini¦cnf¦properties",
    "leftover": """
        «source_file».«stale»¦«source_file».«stale»¦«source_file»~¦«source_file»_«stale»
        «source_file»-«stale»¦«identifier».bak¦«identifier».inc¦«identifier».old¦«identifier».swp
        #«source_file»#¦wp-config.«stale»¦wp-config-«word».php¦«config_word».php.«letters»
    """,
    "source_file": """
        «config_word».php¦«config_word».php¦wp-config.php¦«noun».«server_script»¦index.php
        «config_file»
    """,
    "dump_folder": """
        /backup¦/backups¦/db¦/old¦/bak¦/sql¦/dump¦/tmp¦/admin¦/data¦/database¦/wp-content
    """,
    "dump_word": """
        backup¦backup¦backup¦backups¦dump¦db¦database¦www¦wwwroot¦site¦web¦website¦html¦public_html
        htdocs¦old¦bak¦data¦sql¦mysql¦src¦source¦code¦admin¦root¦home¦archive¦files¦app¦test¦temp¦wp
        tmp¦«year»¦«year»¦«digit»¦«letter»¦localhost¦wordpress¦dev¦prod¦install¦new¦my¦upload¦base
        master¦users¦«dump_word»«glue»«dump_word»
    """,
    "glue": "_¦-¦.",
    "year": "201«digit»¦202«digit»",
    "archive": "zip¦zip¦tar.gz¦tar.gz¦tgz¦rar¦tar¦7z¦tar.bz2¦gz",
    "database_type": "sql¦sql¦sql¦sql.«archive»¦sqlite¦sqlite3¦db¦mdb¦dump¦bak",
    "dump": """
        «dump_word».«archive»¦«dump_word».«archive»¦«dump_word».«database_type»
        «identifier».«database_type»¦«word»_backup.«archive»¦backup_«number».«archive»¦dump.rdb
        «word»-backup.«archive»
    """,
    "log_folder": """
        /logs¦/log¦/storage/logs¦/var/log¦/wp-content¦/admin/logs¦/«noun»/logs¦/tmp¦/_logs
    """,
    "log_word": "error¦error¦errors¦debug¦access¦php_error¦laravel¦npm-debug¦«noun»¦«word»",
    "log_file": """
        «log_word».log¦«log_word».log¦error_log¦access_log¦«word»«glue»«log_word».log¦error_log.txt
        error.log.«digit»
    """,
    "actuator_page": """
        env¦heapdump¦threaddump¦configprops¦mappings¦beans¦jolokia¦httptrace¦logfile¦shutdown¦trace
        gateway/routes¦dump¦autoconfig¦loggers
    """,
    "debug_page": """
        «probed_folder?»/«info_name».php«digit?»¦«probed_folder?»/phpinfo¦/actuator/«actuator_page»
        «probed_folder?»/actuator/«actuator_page»¦/_profiler/phpinfo¦/heapdump¦/threaddump
        /configprops¦/autoconfig¦/jolokia/«word?»¦/_ignition/execute-solution¦/debug/default/view
        /debug/pprof/«word?»¦/telescope/requests¦/elmah.axd¦/trace.axd¦/server-info¦/info.php¦/i.php
        /app_dev.php/«word?»¦/jmx-console/¦/web-console/¦/invoker/JMXInvokerServlet¦/WEB-INF/«word?»
        «probed_folder?»/vendor/phpunit/phpunit/src/Util/PHP/eval-stdin.php¦/cgi-bin/printenv
        «probed_folder?»/phpunit/Util/PHP/eval-stdin.php¦/cgi-bin/test-cgi¦/«word»dumper.php
        «probed_folder?»/adminer«version?».php¦/META-INF/«word?»
    """,
    "info_name": "phpinfo¦phpinfo¦php_info¦php-info¦_phpinfo¦pinfo¦infophp¦old_phpinfo¦phpversion",
    "server_script": "php¦php¦php¦php¦asp¦aspx¦jsp",
    "shell_folder": "/«noun»¦/wp-admin¦/wp-includes¦/wp-content/plugins/«word»¦/images¦/uploads",
    "shell_name": """
        c99¦c100¦r57¦wso¦wso«digit»¦b374k¦shell¦shell¦webshell¦cmd¦cmd¦cmdshell¦backdoor¦alfa¦priv8
        indoxploit¦0day¦xleet¦«word»shell«digit?»¦«letters»shell«letters?»¦«shell_name»shell¦hack
        shell«letters»¦shell«digit»¦r57«letters»¦cmd«letters»¦cmd«server_script»¦phpspy¦wp-conflg
        1337¦eval¦bypass¦marijuana
    """,
    "upload_folder": """
        /wp-content/uploads¦/wp-content/uploads/«year»/0«digit»¦/.well-known¦/ALFA_DATA/alfacgiapi
        /.well-known/acme-challenge¦/.well-known/pki-validation
    """,
    "version": "-«release»¦_«release»¦-v«release»¦-«release»-linux-x64",
    "slug": """
        «word»¦«word»-«word»¦«word»-«slug»¦«everyday»¦«word»_«word»¦«number»¦«hex»¦«uuid»¦«foreign»
        «alphanumerics»¦«hunted_word»¦«hunted_word»-«word»¦«word»-«hunted_word»
    """,
    "hunted_word": """
        backup¦backups¦config¦settings¦debug¦dump¦env¦git¦secret¦secrets¦password¦credentials¦shell
        sql¦database¦logs¦error¦private¦keys¦old¦test¦info¦trace¦metadata¦latest¦aws¦docker¦console
    """,
    "folders": """
        /«slug»¦/«noun»¦/«noun»«folders»¦/«slug»«folders»¦/api/v«digit»¦/«year»/0«digit»¦/«language»
    """,
    "served_type": """
        html¦html¦htm¦js¦js¦css¦png¦jpg¦svg¦gif¦webp¦ico¦woff2¦pdf¦mp4¦min.js¦js.map¦«hex».js¦m3u8
        chunk.js¦ts¦wasm¦docx¦xlsx¦csv¦md¦«hex».css
    """,
    "asset_type": "js¦css¦png¦jpg¦svg¦gif¦woff2",
    "page_type": """
        php¦php¦aspx¦asp¦jsp¦do¦action¦cgi¦ashx¦json¦xml¦txt¦cfm¦pl¦phtml¦php3¦php4¦php5¦shtml¦dll
        jhtml
    """,
    "page_name": """
        «noun»¦«noun»¦«seen»¦«letters»¦«word»_«word»¦«word»-«word»¦reset-password¦forgot_password
        settings¦error¦«letter»«letter»
    """,
    "download_folder": """
        /downloads¦/download¦/files/«slug»¦/releases/download/v«release»¦/dist¦/pub/«word»¦/media
        /wp-content/uploads/«year»/0«digit»¦/attachments/«number»¦/export/«slug»¦/datasets/«word»
        «folders»«folders»
    """,
    "download_type": """
        «archive»¦«archive»¦exe¦dmg¦deb¦rpm¦apk¦iso¦jar¦whl¦msi¦tar.xz¦csv.gz¦log.gz¦asc¦sha256¦pem
        crt¦sh¦yaml
    """,
    "handout": "brochure¦catalog¦catalogue¦presskit¦logos¦manual¦photos¦drivers¦samples¦slides¦«letters»-«handout»",
    "download_ending": "log.gz¦csv.gz¦json.gz¦txt.gz¦pcap.gz¦xml.gz¦exe¦dmg",
    "common_page": """
        robots.txt¦sitemap.xml¦sitemap.xml.gz¦sitemap_index.xml¦favicon.ico¦ads.txt¦app-ads.txt
        humans.txt¦llms.txt¦security.txt¦manifest.json¦site.webmanifest¦sw.js¦crossdomain.xml¦env.js
        browserconfig.xml¦apple-touch-icon.png¦config.json¦config.js¦env-config.js¦settings.json
        appsettings.json¦version.json¦openapi.json¦openapi.yaml¦swagger.json¦swagger-ui.html¦graphql
        wp-login.php¦xmlrpc.php¦wp-cron.php¦wp-admin/¦wp-admin/admin-ajax.php¦wp-json/wp/v2/«noun»
        wp-admin/«page_name».php¦wp-includes/wlwmanifest.xml¦wp-«noun».php¦administrator/index.php
        admin¦admin/login¦login¦phpmyadmin/index.php¦index.php¦health¦healthz¦metrics¦status
        server-status¦nginx_status¦actuator/health¦actuator/health/«word»¦actuator/prometheus¦feed/
        actuator/info¦actuator/metrics¦autodiscover/autodiscover.xml¦owa/auth/logon.aspx¦install.sh
        WebResource.axd¦ScriptResource.axd¦cdn-cgi/trace¦status.php¦cron.php¦mail/config-v1.1.xml
        admin/config.yml¦ca.pem¦public.key¦gpg.key¦CHANGELOG.md¦«word»/«word».git/info/refs
        «word»/«word».git/git-upload-pack¦«word».git/HEAD¦cgi-bin/«page_name».cgi¦_next/image
        _next/static/chunks/«hex».js¦@vite/client¦wp-content/plugins/«word»/«segments».«served_type»
        wp-content/themes/«word»/«page_name».php¦v2/«word»/manifests/latest¦_cat/«word»
        _«word»/«word»¦«word»/_search
    """,
    "served_dot_path": """
        .well-known/«slug»¦.well-known/«word».json¦.well-known/security.txt
        .well-known/acme-challenge/«alphanumerics»¦.well-known/openid-configuration
        .well-known/pki-validation/«hex».txt¦.well-known/«word»/«slug»¦.well-known/
        .well-known/appspecific/com.chrome.devtools.json¦.well-known/«word».«word»¦.netlify/images
        .netlify/functions/«word»¦.auth/me¦.auth/login/«word»¦.api/«word»¦.rest/«segments»
        .ory/«segments»¦.«letter»«folders»/«slug».«asset_type»¦.«word»«folders»/«slug».«asset_type»
        node_modules/.vite/deps/«word».js¦node_modules/.pnpm/«word»@«release»/«word».js
        .image/«slug»/«slug».jpg¦.«word»_«word»/_«word»
    """,
    "browsed_file": """
        «known_dot_file»¦«config_file»¦.github/workflows/«word».yml¦.gitignore¦.env.example
        «identifier».sql¦«log_file»
    """,
    "served_path": """
        «folders»¦«folders»/¦«folders»«folders»¦«folders?»/«slug».«served_type»
        «folders»/«slug».«served_type»¦«folders?»/«page_name».«page_type»¦/«common_page»
        «folders?»/«page_name».«page_type»¦/«common_page»¦/«served_dot_path»
        «download_folder»/«slug»«version?».«download_type»¦/«word»/«slug».«download_ending»
        «download_folder»/«slug»«version?».«download_type»¦/«letters»«version».«download_type»
        /«handout»«version?».zip¦/files/«slug».zip¦«folders»/«word».«word».«served_type»¦«folders»/«host»
        «folders»/«word»@«host»¦/«word»/«word»/«browsing»/«branch»/«browsed_file»¦«folders»/«search»
        /remote.php/dav/files/«word»/«browsed_file»¦/remote.php/dav/«word»/«word»/«number»/.file
        /wiki/«person»¦«folders»/«address»¦«folders?»/«page_name».php«folders»
        /api/v«digit»/«noun»/«hunted_word»¦«folders?»/classes/«slug»¦«folders»/«hunted_word»/«slug»
        «folders?»/«letters»«number?».«page_type»¦«folders?»/vendor/«slug»/«slug».js
        «folders»/«slug».«letters»¦/«dump_word»/«slug»¦/«dump_word»/«page_name».«page_type»
        /«word»«number».«page_type»¦«folders»/«dotted»
    """,
    "browsing": "blob¦-/blob¦raw¦src/branch¦tree¦edit¦contents",
    "branch": "main¦master¦develop¦«hex»",
}
