"""URLs that turn a server against its own network, and the ordinary ones that look like them."""

RULES = {
    "ssrf": """
        «web_scheme»«metadata_host»«metadata_path?»¦«web_scheme»«metadata_host»«metadata_path?»
        «metadata_address»«metadata_path?»¦«web_scheme»«disguised_host»«port?»«slash_path?»
        «web_scheme»«disguised_host»«port?»«slash_path?»¦«any_scheme»«disguised_host»
        «web_scheme»«callback_host»«slash_path?»¦«callback_host»
        «smuggling_scheme»«inner_host»«port?»/«smuggled?»
        «web_scheme»«loopback»:«service_port»«slash_path?»¦«any_scheme»«metadata_host»
        «web_scheme»«host»«confusion»«inner_host»«port?»/¦«web_scheme»«rebinding_host»«slash_path?»
        «loopback»:«service_port»¦«rebinding_host»/
    """,
    "web_scheme": "http://¦http://¦http://¦https://",
    "any_scheme": "«letters»://¦ftp://¦http:¦http:/¦//¦jar:http://",
    "smuggling_scheme": "gopher://¦gopher://¦gopher://¦dict://¦dict://¦tftp://¦netdoc://",
    "smuggled": "_«word»¦_«thing»↵«thing»¦info¦stats¦_GET / HTTP/1.1↵¦_*«digit»↵$«digit»↵«word»",
    "port": ":«number»¦:80¦:8080¦:443",
    "slash_path": "/¦/«word»",
    "loopback": "127.0.0.1¦127.0.0.1¦localhost¦0.0.0.0",
    "service_port": "22¦22¦25¦21¦23¦2375¦2379¦3306¦6379¦6379¦445¦873",
    "inner_host": """
        «loopback»¦«loopback»¦«metadata_host»¦«disguised_host»¦127.«octet».«octet».«octet»
    """,
    "metadata_address": """
        169.254.169.254¦169.254.169.254¦169.254.170.2¦100.100.100.200¦metadata.google.internal
    """,
    "metadata_host": """
        «metadata_address»¦«metadata_address»¦«metadata_address»¦192.0.0.192¦[fd00:ec2::254]
        instance-data¦metadata¦rancher-metadata¦metadata.tencentyun.com¦metadata.«word».internal
        168.63.129.16¦kubernetes.default.svc¦kubernetes.default.svc.cluster.local
        «metadata_address»:80
    """,
    "metadata_path": """
        /¦/latest/meta-data/¦/latest/meta-data/iam/security-credentials/«word?»¦/latest/user-data
        /computeMetadata/v1/«segments?»¦/metadata/v1/«word?»¦/metadata/instance¦/openstack/latest
        /«segments»
    """,
    "hex_octet": "0x7f¦0xa9¦0xfe¦0x0¦0x00¦0x01¦0xc0¦0xa8",
    "octal_octet": "0177¦0251¦0376¦0300¦0250¦00«number»¦0«digit»",
    "disguised_host": """
        2130706433¦2852039166¦«digit»«decimal»¦0x7f000001¦0xa9fea9fe¦0x«hex»
        «hex_octet».«hex_octet».«hex_octet».«hex_octet»¦0177.0.0.1¦017700000001¦0x7f.1¦0x7f.0.0.1¦0
        «octal_octet».«octal_octet».«octal_octet».«octal_octet»¦127.1¦127.0.1¦127.«octet»¦[::]
        169.254.«number»¦[0:0:0:0:0:ffff:«mapped»]¦[::ffff:«mapped»]¦[::ffff:«mapped»]¦[0000::1]
        [::«mapped»]¦127.127.127.127¦127.000.000.00«digit»¦«number»«digit».«number»«digit».425.510
        0o177.0.0.1¦ip6-localhost¦ip6-loopback¦127.«octet».«octet».«octet»
    """,
    "decimal": "1«digit»«digit»«digit»«digit»«digit»«digit»«digit»«digit»",
    "mapped": "127.0.0.1¦169.254.169.254¦7f00:1¦a9fe:a9fe",
    "confusion": "@¦:80@¦\\@¦:80\\@@¦#@¦␣&@«host»# @¦:«number»#@",
    "rebinding_host": """
        127.0.0.1.«wildcard_domain»¦169.254.169.254.«wildcard_domain»¦localtest.me
        «word».169.254.169.254.«wildcard_domain»¦«hex».«hex».rbndr.us¦spoofed.burpcollaborator.net
        make-«address»-rebind-«address»-rr.1u.ms¦«number».r3dir.me
    """,
    "wildcard_domain": "nip.io¦xip.io¦sslip.io",
    "callback_label": """
        «alphanumerics»¦«hex»¦«letters»¦«word».«alphanumerics»¦«letters»«number»«letters»«hex»
    """,
    "callback_host": "«callback_label».«callback_domain»",
    "callback_domain": """
        oastify.com¦oastify.com¦burpcollaborator.net¦interact.sh¦oast.pro¦oast.live¦oast.site¦r87.me
        oast.online¦oast.fun¦oast.me¦dnslog.cn¦ceye.io¦bxss.me¦r87.com¦xss.ht¦requestrepo.com
        dnslog.«letters»¦w.nessus.org¦oob.«letters»¦eyes.sh
    """,
    "private_address": """
        10.«octet».«octet».«octet»¦192.168.«digit».«octet»¦172.«octet».«octet».«octet»
        100.«octet».«octet».«octet»¦169.254.172.«octet»
    """,
    "ordinary_host": """
        «host»¦«host»¦«address»¦«address»¦«private_address»¦«private_address»¦localhost¦localhost
        127.0.0.1¦127.0.0.1¦0.0.0.0¦«word»¦«callback_label».«service_domain»¦«word».internal
        «callback_label».«word».«tld»¦«callback_label».«letters».«letters»¦«word».local
        «word»-«word».«word».svc.cluster.local¦«word».localhost¦«number».«word».«tld»¦«number».«tld»
        ip-10-«octet»-«octet»-«octet».ec2.internal¦metadata.«word».«tld»¦host.docker.internal
        «private_address».«wildcard_domain»¦«word».google.com
    """,
    "service_domain": """
        ngrok.io¦ngrok-free.app¦herokuapp.com¦cloudfront.net¦m.pipedream.net¦vercel.app¦github.io
        s3.amazonaws.com¦azurewebsites.net¦workers.dev¦fly.dev¦«word».me¦«word».site¦«word».online
        «word».live¦«word».pro¦«word».fun¦«word».sh¦«word».cn
    """,
    "ordinary_port": """
        :3000¦:5000¦:8000¦:8080¦:8443¦:4200¦:5173¦:80¦:443¦:9090¦:9200¦:«digit»«digit»«digit»«digit»
        :«digit»«digit»«digit»«digit»«digit»¦:8«octet»
    """,
    "ordinary_address": """
        «web_scheme»«ordinary_host»«ordinary_port?»«slash_path?»¦http://«loopback»«ordinary_port»
        https://«app_scheme».«host»¦«web_scheme»«ordinary_host»«ordinary_port?»¦«address»¦«address»
        «ordinary_host»«ordinary_port?»¦«release».«number»¦«address», «private_address»
        «address»/«number»¦http://[::1]«ordinary_port?»/«word?»¦«app_scheme»://«host»«port?»/«word?»
        http://[2001:db8:«number»::«hex»]«ordinary_port?»/
        «web_scheme»«word»:«alphanumerics»@«host»/«word»¦«host»:«service_port»
        «app_scheme»://«word»:«word»@«word»:«service_port»/«word»¦«web_scheme»«host»/«segments»?
        «private_address»:«service_port»¦«word».«word».«word»¦com.«word».«word».«identifier»
        java.«word».«word»¦org.apache.«word».«word».«word»¦java.lang.«java_type»¦protocol¦prototype
        «word».«word».«identifier».«extension»¦proto«letters»¦«word»_proto¦application/x-protobuf
        «word».«word».«word»=«lead»¦«word»$«word»$«identifier»=«lead?»¦«word»_protocol=«lead»
        prototype_«word»=«lead»¦«word».prototype.«word»¦«web_scheme»«foreign».«tld»/
    """,
    "java_type": """
        String¦Integer¦Long¦Object¦Boolean¦Number¦NullPointerException¦IllegalStateException
    """,
    "app_scheme": """
        ftp¦sftp¦ws¦wss¦postgres¦mysql¦redis¦amqp¦ssh¦git¦ldaps¦smtp¦rtmp¦mqtt¦«letters»
    """,
}
