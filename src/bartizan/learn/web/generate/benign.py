"""Harmless text that shares words or punctuation with attacks."""

RULES = {
    "benign": """
        «sentence»¦«sentence»¦«sentence» «sentence»¦«shop_talk»¦«shop_talk»¦«person»¦«maths»¦«html»
        «opaque»¦«opaque»¦«file_path»¦«file_path»¦«markdown»¦«filter»¦«filter»¦«header»¦«search»
        «search»¦«log_line»¦«noise»¦«structured»¦«contact»¦«metadata»¦«agent»¦«listing»¦«telemetry»
        «relative_path»¦«changelog»¦«worked_sum»¦«question»¦«question»¦«query_text»¦«code_talk»
        «scrap»¦«scrap»¦«route»¦«harmless_markup»¦«harmless_markup»¦«harmless_markup»¦«ordinary_xml»
        «several_lines»
    """,
    "referer_name": "referer",
    "everyday": """
        «noun»¦«noun»¦«noun»¦«letters»¦«letters»¦select¦union¦drop¦delete¦update¦insert¦from¦where
        sleep¦cat¦alert¦script¦confirm¦prompt¦find¦more¦less¦head¦tail¦type¦echo¦ping¦touch¦shell
        bash¦curl¦like¦having¦set¦all¦null¦case¦end¦limit¦join¦top¦count¦values¦python¦java¦windows
        online¦once¦document¦cookie¦window¦location¦print¦open¦net¦kill¦exec¦database¦version¦style
        body¦frame
    """,
    "thing": "«noun»¦«letters»¦«noun» «noun»¦«noun» «everyday»",
    "small": "the¦a¦my¦your¦this¦our¦one¦some¦that¦every¦each",
    "clause": """
        please select «small» «thing» from «small» «thing»¦select one or the other
        it's «small» «thing»¦I can't «everyday» «small» «thing»
        we'll «everyday» and «everyday» «small» «thing»¦the «noun»s' «thing» and «small» «thing»
        '«thing»' or '«thing»'¦"«thing»" and "«thing»"¦«number» or «number» «thing»
        «number» and «number» «thing»¦«small» «thing» is not «thing»
        drop «small» «thing» on the table¦order by «noun» or by «noun»
        the union of «thing» and «thing»¦delete «small» «thing» from «small» «thing»
        update «small» «thing» and set «small» «thing»¦«small» «everyday» («thing»)
        «small» «everyday» -- «small» «thing»¦«thing» & «thing»
        «small» «everyday»; «small» «everyday» too¦where is «small» «everyday»¦«thing» <3
        «thing» -> «thing»¦wait... «small» «thing»¦«small» «everyday» costs $«number»
        «number»% of «small» «everyday»¦«number»" «thing» or «number»' «thing»
        «thing» and/or «thing»¦let's «everyday» more¦«everyday» #«number»¦«small» «noun»(s)
        «thing» ;)¦«small» cat and I sleep «number» hours¦don't «everyday» or «everyday»
    """,
    "sentence": """
        «clause»«stop?»¦«clause», «clause»«stop»¦«clause» and «clause»«stop»
        «clause»; «clause»«stop»¦«clause»...«letter?»«foreign»«letters?» «clause»
    """,
    "stop": ".¦.¦!¦?¦...¦␣:)¦!!",
    "topic": """
        SQL¦JavaScript¦bash¦a SELECT statement¦the UNION operator¦a script tag¦the onclick handler
        cookies¦an alert box¦the cat command¦DROP TABLE¦ORDER BY¦eval¦the shell¦an iframe¦curl¦wget
        GROUP BY¦XSS¦SQL injection¦PowerShell¦the passwd file¦innerHTML¦INSERT INTO¦chmod¦whoami
        the WHERE clause
    """,
    "shop_talk": """
        how to use «topic» in «topic»¦what is «topic»?¦«topic» vs «topic»
        «topic» doesn't work with «topic»¦difference between «topic» and «topic»
        «topic» tutorial («number»)¦«topic»: «sentence»¦«topic» | «thing» | «thing»
        learn «topic» & «topic»¦JavaScript: the «thing»¦«sentence» «topic» «clause»
        «keyword» «foreign»¦«foreign» «keyword» «foreign»¦«keyword» «keyword» «foreign»
    """,
    "keyword": "«topic»¦«everyday»¦union select¦order by¦insert into¦select from",
    "person": """
        O'«letters»¦d'«letters»¦«letters» O'«letters»¦«letters»'s «thing»¦«letters» & «letters»'s
        «letters» "«letters»" «letters»¦L'«letters» d'or¦«letters», «letters» («thing»)
        rock 'n' «letters»¦«letters»' «thing»¦«number» St. «letters»'s Rd, Apt #«number»
        Portland, OR «number»¦«letters»'s or «letters»'s
    """,
    "contact": """
        «word».«word»@«host»¦«word»+«word»@«host»¦«letters» «letters» <«word»@«host»>
        mailto:«word»@«host»¦+«number» («number») «number»-«number»¦@«word» #«word»
        «number»°«number»'«number»"N¦«number»/«number»/«number» «number»:«number»
        «number»-«number»-«number»T«number»:«number»+«number»:00
    """,
    "term": """
        «letter»¦«number»¦«number»«letter»¦«letter»^«number»¦(«letter»-«number»)¦sin(«letter»)
        sqrt(«number»)
    """,
    "arithmetic": "+¦-¦*¦/¦␣+␣¦␣-␣¦␣*␣",
    "maths": """
        «term»«arithmetic»«term»«comparison»«term»¦f(«letter») = «term»«arithmetic»«term»
        «term» < «term» < «term»¦=SUM(«letter»«number»:«letter»«number»)
        if «letter» > «number» and «letter» < «number»¦<«number»¦>=«number»
        |«term»|«comparison»«term»¦$«term»«arithmetic»«term»$¦\\frac{«term»}{«term»}
        «letter»<«letter»¦«term» << «term»¦«term»>>«number»¦<<«term»«comparison»«term»>>«number?»
    """,
    "piece": "«number»¦«hex»¦«alphanumerics»¦«letters»¦«number»«letter»¦«letter»¦-«number»",
    "dotted": "«piece».«piece»¦«piece».«dotted»¦«piece»«dot»«dotted»¦«piece»«dot»«dotted»",
    "dot": ".¦.¦.¦..¦...¦@¦~¦:¦|¦!¦*¦_¦/¦=¦^¦#",
    "opaque": """
        «dotted»«dot»«dotted»¦«dotted»«dot»«dotted»¦«dot»«dotted»«dot?»¦«dotted»~«dotted»
        «base64»¦«base64»¦on«base64»¦«alphanumerics» on«alphanumerics»==¦«printable»¦«printable»
        «alphanumerics»+On«alphanumerics»=¦«hex»|«number»|«hex»¦s:«alphanumerics».«base64»¦{«uuid»}
        Bearer «alphanumerics».«alphanumerics».«alphanumerics»¦Basic «base64»¦W/"«hex»"
        "«hex»-«hex»"¦GS1.«number».«number»$o«number»$g«number»¦«alphanumerics»--«hex»==
        $2y$10$«base64»¦data:image/png;base64,«base64»¦«alphanumerics»%00«number»¦«word»%00«number»
        «alphanumerics»~«hex»*
    """,
    "extension": "jpg¦png¦pdf¦html¦js¦css¦txt¦php¦docx¦json¦xml¦tar.gz¦svg¦min.js¦aspx¦sh¦exe",
    "segments": """
        «word»¦«everyday»¦«word»/«segments»¦«number»/«segments»¦«word»-«word»/«segments»
    """,
    "file_path": """
        /«segments»¦/«segments»/¦/«segments».«extension»¦«segments».«extension»
        ./«segments».«extension»¦C:\\Users\\«word»\\Documents\\«word».«extension»
        C:\\fakepath\\«word».«extension»¦«word» («number»).«extension»¦/«segments»//«segments»
        /«segments»;jsessionid=«hex»¦/«segments»/«thing» «thing».«extension»¦/wiki/«word»_(«word»)
        /«segments»/«word»...«word»¦/«segments»/«word»..«extension»¦/~«word»/«segments»
        /~«word»/«segments».«extension»¦/«segments»/«thing»\\ «thing».«extension»
        /«segments»#«word»¦/#/«segments»¦/«segments»/«word»'s_«word»
        /«segments»/@«word»/«word»@«number».«extension»¦/«word»/[«word»]/(«word»)/«word».js
        /«word»('«word»')/«word»¦/«word»/w_«number»,h_«number»/«link»¦/«segments»/*
        //«host»/«segments».«extension»¦android-app://com.«word».«word»/¦s3://«word»/«segments»
        /«segments»/«search»¦/«word»/$«word»¦\\\\«word»\\«word»\\«word».«extension»
        /«word»;«word»=«lead»;«word»=«lead»
    """,
    "slot": "{«word»}¦{«noun»_id}¦{/«word»}¦{?«noun»,«noun»}¦{+«word»}¦{«word»}...{«word»}¦:«noun»",
    "system_word": "conf¦conf¦config¦lib¦local¦log¦home¦var¦db¦include¦admin",
    "route": """
        /«segments»/«slot»¦/«segments»«slot»¦/«segments»/«slot»/«segments»¦/«segments»«slot»«slot»
        «link»/«segments»«slot»¦/«segments»/«system_word»/«segments»
        /~«word»/«system_word»/«system_word»/«segments»/«word?»
    """,
    "inline": "b¦i¦em¦strong¦p¦u¦li¦h2¦span¦div¦code¦td¦blockquote¦sup",
    "html": """
        <«inline»>«sentence»</«inline»>¦«clause»<br>«clause»¦«clause»<br/>«clause»
        «word»<br/>«word»=«lead»¦<p>«clause» <a href="«link»">«thing»</a></p>
        <«inline» class="«word»">«thing»</«inline»>¦<img src="«link».png" alt="«thing»">
        <ul><li>«thing»</li><li>«thing»</li></ul>¦<«word»>
        <span style="color: #«hex»; font-size: «number»px">«thing»</span>¦List<«word»>¦<p><br></p>
        <a href="/«segments»" target="_blank" rel="noopener">«thing»</a>¦<«word»>«lead»</«word»>
    """,
    "markdown": """
        # «thing»↵↵«sentence»¦**«thing»** and _«thing»_¦[«thing»](«link»)¦- «thing»↵- «thing»↵
        > «sentence»¦use `«identifier»` for «small» «thing»¦| «thing» | «thing» |↵|---|---|
        ![«thing»](«segments».png)¦«sentence»↵«sentence»↵↵--↵«letters»¦«sentence»↵«thing»: «thing»
    """,
    "filter": """
        «noun»|«noun»|«noun»¦«noun»;«noun»;«noun»¦«noun»=«lead»;«noun»=«lead»
        «noun»=«lead»&«noun»=«lead»¦«noun» eq '«word»' and «noun» gt «number»
        contains(«noun»,'«word»')¦«noun» desc, «noun» asc¦«noun»:"«thing»" AND «noun»:«lead»
        («word» OR «word») AND «word»¦«noun»:[«number» TO *]¦«noun»(«noun»,«noun»),«noun»
        «noun»{«noun»,«noun»}¦«noun»>=«number»;«noun»==«word»¦*«word»*
        «word»:«number»,«number»;«number»,«number»|«word»
        utmcsr=(direct)|utmccn=(«word»)|utmcmd=«word»¦«number»|«number»||«word»|
        in.(«number»,«number»)¦«noun»=«lead»&«noun»¦«lead»&«noun»¦rgb(«number»,«number»,«number»)
        ^[a-z0-9]+$¦${«identifier»}¦{{«identifier»}}¦%«word»%¦«noun»=«lead»&on«letters»=«lead»
    """,
    "structured": """
        query «word»($id: ID!) { «noun»(id: $id) { id «noun» «noun» { «noun» } } }
        {«noun»:'«word»',«noun»:«number»}
        mutation { update«noun»(input: {«noun»: "«thing»"}) { «noun» ...«word» } }
        ['«word»', '«word»']¦(a:(«noun»:'«word»',«noun»:!t))¦a:1:{s:4:"«noun»";i:«number»;}
        #«word» > div.«word»:nth-child(«number»)
        TypeError: Cannot read properties of undefined (reading '«word»')
        at «word» («link».js:«number»:«number»)
    """,
    "prefix": "x¦rdf¦xmp¦dc¦xmpMM¦stRef¦exif¦tiff¦photoshop¦soap¦xsi¦«letters»",
    "namespace": """
        ␣xmlns:«prefix»="«link»/«number».0/"¦␣«prefix»:«word»="«lead?»"¦«namespace»«namespace»
    """,
    "cdata": '[{"«word»":"«cells»"}]¦{"«letter»":«number»,"«word»":"«thing»"}¦«clause»',
    "metadata": """
        <?xpacket begin="«noise?»" id="«alphanumerics»"?> <x:xmpmeta xmlns:x="adobe:ns:meta/"«namespace»>
        " id="«alphanumerics»"?>↵<x:xmpmeta«namespace»>↵<rdf:RDF«namespace»>
        <?xpacket end="«letter»"?>¦</rdf:RDF> </x:xmpmeta>¦<«prefix»:«word»«namespace»/>
        <rdf:Description rdf:about=""«namespace»> <«prefix»:«word»>«thing»</«prefix»:«word»> </rdf:Description>
        <«word»><«letter»><![CDATA[«cdata»]]></«letter»></«word»><«word?»>
        «cdata»]]></«letter»></«letter»></«word»>¦<rdf:li xml:lang="x-default">«thing»</rdf:li>
        <?xml version="1.0" encoding="UTF-8"?>↵<«word»«namespace?»><«word»>«thing»</«word»>
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 «number» «number»"><path d="M«number» «number»z"/></svg>
        «number» 0 obj↵<</Type/«word»/«word» «number» 0 R/«word»[«number» «number»]/«word»(«thing»)>>↵endobj
        «word»/_rels/«word».xml.relsPK¦%&'()*456789:CDEFGHIJSTUVWXYZ«letters»
        (#$%(,'+),01444«printable»
    """,
    "search": """
        «everyday» «everyday»¦«everyday» «everyday» «noun»¦"«thing»" «everyday»¦«thing» «number»
        c++ «thing»¦«thing» or «thing»¦«thing» and «thing»¦men's «thing» «number»"
        «thing» -«word» site:«host»¦c# «thing»¦«thing» & «thing»¦«noun» | «letters» «noun»
        «everyday» («number»)¦«thing»?¦«thing»???¦«thing» ???? ??????¦«thing» (#«number»)¦«word»'
        «thing», «thing»
    """,
    "media_type": """
        text/html¦application/json¦image/«word»¦*/*¦text/javascript¦application/«word»+xml¦text/*
    """,
    "header": """
        «media_type»,«media_type»;q=0.«number»¦«media_type»; charset=utf-8
        «media_type», «media_type»; q=0.01¦«language»,«language»;q=0.9,«language»;q=0.8¦u=1, i
        max-age=«number», no-cache¦bytes=«number»-¦for=«address»;proto=https;by=«address»
        "«word»";v="«number»", "Not«mark»A«mark»Brand";v="«number»"¦«word»/«number».«number»
        curl/«number».«number».«number»¦Wget/«number».«number» (linux-gnu)
        Mozilla/5.0 (compatible; «letters»bot/«number».0; +«link»)
        «letters»/«release» (+«link»/«letters».php)¦python-«word»/«number».«number»
        «word»/«number» («word»; «word» «number»; «language») «word»/«number»¦«address», «address»
        form-data; name="«identifier»"¦form-data; name="«word»"; filename="«word».«extension»"
        multipart/form-data; boundary=----«alphanumerics»¦Root=1-«hex»;Parent=«hex»;Sampled=0
        Mozilla/5.0 (Windows NT 10.0; Microsoft Windows «number»; «language») PowerShell/«number».«number»
    """,
    "component": """
        «letters»¦«letters»-«release»¦«letters» «release»¦«letters»/«release»¦x86_64-«letters»
        «platform»
    """,
    "platform": """
        ruby¦python¦perl¦php¦java¦linux¦node¦go¦curl¦wget¦«platform»-«release»¦«platform» «release»
    """,
    "release": "«number».«number»¦«number».«number».«number»¦«number».«number»-«letter»«number»",
    "system": """
        compatible¦MSIE «release»¦Windows NT «release»¦Win64; x64¦WOW64¦Trident/«release»¦U
        «language»¦.NET CLR «release»¦.NET«release»«letter»¦.«letters»«release»«letter»¦rv:«release»
        X11; Linux x86_64¦Macintosh; Intel Mac OS X «number»_«number»¦«alphanumerics»¦Touch¦Mobile
        Android «number»; «alphanumerics» Build/«alphanumerics»¦wv¦«system»; «system»
        «system»; «system»¦«system»; «system»; «system»
    """,
    "agent": """
        Mozilla/«release» («system»; «system»; «system»)
        Mozilla/5.0 («system»; «system») «component»¦«component» («component»)
        «letters»/«release» («component»; «component»; «component»; +«link»)
        «letters» «letters»/«release» («component»; «language»; «component») «component»
        «component»; «component»; «link»¦Mozilla/5.0 (compatible; «component»; «contact»)
    """,
    "list_mark": ";¦;¦|¦␣|␣¦␣&␣¦&¦↵¦||",
    "listing": """
        «letters»«list_mark»«letters»¦«letters» «letters»«list_mark»«letters» «letters»
        /etc/«word»/«segments».js¦«word»«list_mark»«letters»«list_mark»«letters»«list_mark?»
        «letters»;«word»=«lead»;«letters»=«lead»;¦«number»«list_mark»«letters» «number»
        «letters» «letters» «letters»¦«letters» / «letters»-«letters»
    """,
    "mark": "␣¦(¦:¦-¦.¦/¦)¦;¦=¦?¦_",
    "language": "en-US¦en¦de¦fr¦id¦id-ID¦es¦zh-CN¦nl¦sh¦«letter»«letter»",
    "log_line": """
        «address» - - [«number»/Jan/«number»:10:00:00 +0000] "GET /«segments» HTTP/1.1" «number» «number» "-" "«header»"
        [«word»] «number»#«number»: *«number» open() "/var/www/«segments»" failed («number»: «thing»), client: «address»
        rt=«number».«number» uct="«number».«number»" «noun»="-"¦«number» "-" "-" -¦-- «thing» --
    """,
    "sign": "«mark»¦«mark»¦~¦!¦@¦#¦$¦%¦^¦&¦*¦,¦[¦]¦{¦}¦|¦>¦«letter»¦«number»",
    "scrap": "«sign»«sign»¦«sign»«sign»«sign»¦«sign» «sign»¦«word»«sign»¦«sign»«scrap»",
    "relative_path": """
        ..«word»¦...«word»¦..«number»¦...«thing»¦../«word».«media»¦../«segments».«media»¦../«word»/
        ../«word»/«word».«media»¦/«segments».«media»,/«segments».«media»
        /«segments».css,«segments».css,/«segments».js
    """,
    "media": "jpg¦png¦gif¦html¦htm¦css¦js¦pdf",
    "cell": """
        «piece»¦«letter»«letter»¦@«number»«letter»¦@«letter»¦«number»
        «letter»«number»+«letter»«letter»
    """,
    "cells": """
        «cell»/«cell»¦«cell»/«cells»¦«cell»/«cells»¦«cell»//«cells»¦«cell»/////«cells»
        «word»/////////«cells»¦«cell»/«cells»
    """,
    "percents": "%«number»%¦%«letter»«number»¦%«letter»«letter»¦«number»:¦«percents»«percents»",
    "telemetry": """
        «percents»«percents»«piece»«percents»¦//«host»/«word»**«word»@«number».«dotted»«percents»***
        «identifier»(«number»)¦«identifier»(«number»)¦«cells»/«cells»/«cells»
        «printable»<«printable»|«printable»>«printable»¦/«word».aspx/«word»/«cells»
        «piece»:«piece»|«piece»:«piece»|«telemetry»¦«number»,«number»;«piece»,«piece»;«telemetry»
        «piece»&&&«piece»&¦«word»& «word»=«lead»& ;«word»=«lead»¦javascript:;¦javascript:void(0)
        «word»=«lead»%09«word»=«link»%09«word»=«lead?»¦«identifier»(«number»,'«piece»','');
        javascript:void(0);¦«identifier».«identifier»(«number?»)¦«noise»«noise»
        id:«word»|class:«word» «word»|href:«link»|text:«thing»
    """,
    "verb": """
        Add¦Fix¦Update¦Truncate¦Drop¦Delete¦Copy¦Insert¦Select¦Create¦Alter¦Merge¦Revert¦Declare
        Call
    """,
    "changelog": """
        «verb» «thing» «identifier» (#«number»)¦«verb» «identifier»() and «identifier»() «everyday»
        «verb» all «thing» from «host» to «thing» (#«number»)
        «word»::«word».«word»(«lead») returns "«lead»"
        @@ -«number» +«number» @@↵-# «thing»↵+# «thing»¦«verb» `«identifier»` «small» «everyday»
        «word» = «topic» «thing»↵«word» = «topic» «thing»¦| «word» | ~«release» | ^«release» |
        «verb» «thing»; «clause»¦chore(«word»): «clause» --«word»
        «verb» «everyday» to «everyday» (#«number»)
    """,
    "sum": """
        «number»«arithmetic»«number»¦«number»*(«number»/«number»)¦(«sum»)«arithmetic»«term»
        «term»«arithmetic»«sum»
    """,
    "worked_sum": """
        «clause» «sum»=«number» «thing»«stop»¦«sum» = «sum» = «number»↵«clause»
        if «clause», then «sum»=«sum»«stop»¦$«sum» = $«number» «clause»
        «thing»: «sum»=<«sum»>«number» «thing»¦«clause» <<«thing»>> «clause»
        «number» «thing» and «sum»=«number» «thing»¦«sum»=«sum»↵«sum»=«sum»
        «clause» «sum»=<<«sum»=«number»>>«number» «thing»
        «letter»<«letter», «letter»>«number» or «letter»=«number»
    """,
    "asking": "Show¦List¦Find¦Return¦Count¦Give¦What are¦Which are¦How many",
    "question": """
        «asking» all distinct «thing» «noun»s for all «noun»s«stop»
        «asking» the «noun» and «noun» of «small» «thing»?
        «asking» «noun»s where «noun» is '«thing»' or "«thing»"«stop»
        «asking» «noun»s, ordered by «noun», having «number» «noun»s
        «everyday» «everyday» «everyday» «thing»
        «letters» «letters»; «letters» «letters» «letters», «letters»
        «letters»'«letter» «letters» ' «letters» «letter»'«letters» «letters»
        «everyday» («noun»)(«number»)(null)(«thing»)
    """,
    "query_text": """
        («identifier» == "«thing»") and («identifier» == "«word»")¦«word»'*¦«noun»;«word»-«word»
        ;«noun»¦C/ «letters» «letters» «number» «number»-«letter»¦«noun»s/«thing»/«thing»
        «noun» in («number»,«number») and «noun»:«word»¦/~«letter»«letter»/«word».html
        /«segments»_«word»(«number»)/
    """,
    "code_talk": """
        for «letter» in range(«number»): «word»(«letter»)¦if («identifier») «identifier»();
        npm «word» --«word»¦if («identifier»(«word») && «identifier»(«word»))↵{↵
        «word» = «identifier»(«word») ? "" : «word»;↵¦«identifier».«identifier»();↵
        git «word» --«word» «word»¦const «word» = «identifier»('«word»');¦<«prefix»:«word»
        ```↵«word» «word» «flag»↵```¦«word» = «number»; «word» = "«thing»";
    """,
}
