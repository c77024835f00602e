"""Harmless text from people who build software: templates, queries, and talk of commands."""

RULES = {
    "developer_text": """
        «template»¦«template»¦«template»¦«clause» «template»«stop?»¦«template» «thing» «template»
        «graphql»¦«odata»¦«odata»¦«promql»¦«promql»¦«log_search»¦«log_search»¦«path_talk»
        «path_talk»¦«command_talk»¦«command_talk»¦«expression»¦«stack_trace»¦«code_mention»
    """,
    "variable": """
        «identifier»¦«word».«identifier»¦«word».«word».«identifier»¦«word»['«word»']¦«identifier»
        «word»[«digit»].«word»
    """,
    "text_literal": """
        '«thing»'¦'«word».«identifier»'¦"«word»"¦«number»¦«digit»¦''¦'%«letter»:%«letter»'¦true¦none
    """,
    "template_filter": """
        «word»¦upper¦int¦float¦length¦list¦int(«digit»)¦round(«digit»)¦default(«text_literal»)
        join(', ')¦replace(«text_literal», «text_literal»)¦date: "%Y"¦map(attribute='«word»')¦tojson
        selectattr('«word»', 'eq', «text_literal»)¦select('«word»')¦«word»(«text_literal»)¦safe¦sort
        escape¦first¦map('«word»')
    """,
    "template_value": """
        «variable»¦«variable»¦«variable»¦«template_value» | «template_filter»¦now()
        «template_value»|«template_filter»¦«identifier»(«text_literal»)
        «identifier»(«text_literal», «text_literal»)¦«variable».«method»(«text_literal?»)
        «variable».«method»(«text_literal?»).«method»(«text_literal?»)[«digit»]
        («variable» «template_operator» «number»)¦«variable» «template_operator» «template_value»
        «text_literal» if «template_test» else «text_literal»¦«variable» * «number»
        states('«word».«identifier»')¦(«template_value»)¦[«text_literal», «text_literal»]
    """,
    "method": "«word»¦split¦lower¦strip¦get¦replace¦strftime",
    "template_operator": "+¦-¦*¦/¦~¦//¦%",
    "template_test": """
        «template_value»¦«template_value» == «text_literal»¦«variable» != «text_literal»
        «template_value» > «number»¦not «template_test»¦«variable» is defined
        «template_test» and «template_test»¦«template_test» or «template_test»
        «variable» in [«text_literal», «text_literal»]¦«variable» is not none
        «number» < «variable» < «number»
    """,
    "workflow_value": """
        github.«variable»¦secrets.«identifier»¦env.«identifier»¦matrix.«word»¦always()
        steps.«word».outputs.«word»¦hashFiles('**/«word».«extension»')
        «workflow_value» == «text_literal»¦«workflow_value» && «workflow_value»¦runner.os
        «workflow_value» || «text_literal»¦!«word»(«workflow_value», «text_literal»)
        («workflow_value» == «text_literal» && «text_literal») || «text_literal»
    """,
    "go_value": """
        $labels.«word»¦$value¦.«word»¦.«word».«word»¦$value | «word»¦$value | printf "%.«digit»f"
        printf "%s" .«word»¦range .«word»¦end¦include "«word».«word»" .¦if eq .«word» "«word»"
    """,
    "template": """
        {{«variable»}}¦{{ «template_value» }}¦{{ «template_value» }}¦{{ «template_test» }}
        {% if «template_test» %}«template?»{% else %}«thing»{% endif %}
        {% set «identifier» = «template_value» %}↵«template»
        {% for «word» in «template_value» %}«template»{% endfor %}¦${{ «workflow_value» }}
        {%- if «template_test» -%}↵«thing»↵{%- endif %}¦${{ «workflow_value» }}/«segments»
        «word»-${{ «workflow_value» }}¦{{ «go_value» }}¦{{«go_value»}}¦${«variable»}¦$«identifier»
        «thing»↵ VALUE = {{ «go_value» }}¦${«identifier»:-«lead»}¦${«word»:«word»}¦#{«variable»}
        ${«identifier»}/«segments»¦%{«identifier»}¦<%= «variable» %>¦{«digit»}¦%(«word»)s
        {{#«word» «variable?»}}«template»{{/«word»}}¦{{{«variable»}}}¦{{> «word»}}¦%%«identifier»%%
        {«word», plural, one {# «word»} other {# «word»s}}¦[«identifier»]¦*|«word»|*
        ${«identifier»_«number»}¦__«identifier»__¦{{ config.«word» }}¦«word»: {{ namespace }}
        {{ request.«variable» }}¦{% include '«word».html' %}¦${__«word».«word»}
        ${«variable» + «digit»}¦$(«identifier»_«word»)¦${«variable».«word»(«digit?»)}
        <«inline»>«template»</«inline»>¦«link»?«word»=«template»¦${«variable» * «variable»}
    """,
    "selection": """
        «word»¦id «word»¦«word» { «selection» }¦«selection»↵«selection»¦...«word»¦__typename
        «word»(«word»: «graphql_value») { «selection» }¦... on «word» { «selection» }
        «word» @include(if: $«word»)
    """,
    "graphql_value": """
        $«word»¦«number»¦"«thing»"¦{«word»: «graphql_value»}¦{_eq: «graphql_value»}¦«word»
        [«graphql_value»]
    """,
    "graphql": """
        query «word»($«word»: «word»!, $«word»: [«word»!] = «number») { «selection» }
        { «selection» }¦mutation { «word»(«word»: «graphql_value») { «selection» } }
        query «word»(↵$«word»: «word»!↵$«word»: «word»↵$«word»: «word»↵) { «selection» }
        query «word»( $«word»: «word»! $«word»: «word» ) { «selection» }
        query «word»($where: «identifier», $«word»: «word») { «word»(where: $where) { «selection» } }
        $«word»: «word»!↵$where: «word»↵$«word»: «word»¦fragment «word» on «word» {↵«selection»↵}
        query IntrospectionQuery { __schema { types { «selection» } } }¦subscription { «selection» }
    """,
    "odata_value": """
        «word»¦«word»¦«word»/«word»¦«odata_function»(«odata_value»)
        concat(«odata_value»,«odata_literal»)¦concat(«odata_value»,«odata_value»)
        substring(«word»,«digit»,«digit»)¦indexof(«word»,«odata_literal»)¦cast(«word»,Edm.«word»)
        «word» «odata_arithmetic» «number»¦«word»/$count
    """,
    "odata_function": "tolower¦toupper¦length¦trim¦year¦month¦round¦floor¦date",
    "odata_arithmetic": "add¦sub¦mul¦div¦mod",
    "odata_literal": """
        '«thing»'¦'«word»'¦', '¦' '¦«number»¦null¦true¦'«word», «word»'¦'«word»@«host»'
        «number»-«digit»-«digit»T00:00:00Z
    """,
    "odata_comparison": "eq¦eq¦eq¦ne¦gt¦ge¦lt¦le",
    "odata": """
        «odata_value» «odata_comparison» «odata_literal»¦«odata» and «odata»¦«odata» or «odata»
        «odata_value» «odata_comparison» «odata_literal»¦(«odata»)¦not («odata»)
        startswith(«word»,«odata_literal»)¦endswith(«odata_value»,«odata_literal»)
        substringof(«odata_literal»,«word»)¦«word»/any(«letter»:«letter»/«odata»)
        «word»($select=«word»,«word»;$top=«number»)¦«word» in («odata_literal»,«odata_literal»)
        groupby((«word»),aggregate(«word» with sum as «word»))
    """,
    "label_match": """
        «word»="«word»"¦«word»=~"«word»|«word»"¦«word»!=""¦«word»=~"$«word»"¦«word»="/«segments?»"
        «word»!~"^(«word»|«word»).*"¦«label_match»,«space?»«label_match»¦«word»=~"«digit».."
    """,
    "series": """
        «word»_«identifier»¦«word»_«identifier»{«label_match»}¦«word»:«word»:«identifier»
        {«label_match»}
    """,
    "aggregation": "sum¦avg¦max¦min¦count¦absent¦abs¦«word»_over_time",
    "promql": """
        «series»¦rate(«series»[«digit»m])¦increase(«series»[$__rate_interval])
        «aggregation»(«promql»)¦«aggregation» by («word», «word») («promql»)¦«promql» > «number»
        «aggregation»(«promql») by («word»)¦«promql» == «digit»¦(«promql» / «promql») * 100
        «promql» and «promql»¦«promql» or vector(0)¦histogram_quantile(0.«number», «promql»)
        1 - «promql»¦«promql» and on(«word») «promql» != «digit»¦time() - «series»
        «promql» * on(«word») group_left(«word») «series»¦label_values(«series», «word»)
        «promql» unless «series» offset «digit»h
    """,
    "search_term": """
        «word»:«word»¦«word»:"«thing»"¦@«word».«word»:«lead»¦-«word»:«word»*¦«word»:>=«number»
        «word»:(«word» OR «word»)¦"«thing»"¦«word»=«lead»¦«word»:*¦«word»:/«segments»
        «word» = "«thing»"¦«word» in («word», «word»)¦«word» ~ "«word»"¦«word» != «lead»
        «word» is not EMPTY¦«word» = currentUser()¦«word»:[now-«digit»d TO now]
    """,
    "search_stage": """
        stats count by «word»¦stats avg(«word») as «word»¦sort -«word»¦head «number»¦json¦logfmt
        where «word» > «number»¦table «word», «word»¦top «word»¦limit «number»
        summarize count() by bin(«word», «digit»h)¦project «word», «word»¦fields @«word», @«word»
        filter @«word» like /«word»/¦eval «word»=«word»/«number»¦dedup «word»
        line_format "{{.«word»}}"¦timechart span=«digit»m count¦where «word» == "«word»"
        «search_stage» | «search_stage»
    """,
    "log_search": """
        «search_term» «search_term»¦«search_term» AND «log_search»¦«search_term» OR «search_term»
        («log_search») AND NOT «search_term»¦«log_search» | «search_stage»
        {«label_match»} |= "«word»" | «search_stage»¦index=«word» «search_term» | «search_stage»
        «search_term» AND «search_term» ORDER BY «word» DESC¦«word» | «search_stage»
        «aggregation»:«word».«word».«word»{«word»:«word»} by {«word»}
        avg(last_«digit»m):«aggregation»:«word».«word»{*} > «number»
        logs("«search_term»").index("*").rollup("count").last("«digit»m") > «number»
    """,
    "expression": """
        ctx._source.«word» += params.«word»¦doc['«word»'].value * «number»¦emit(doc['«word»'].value)
        ctx._source.«word» = '«word»';¦if (ctx.«word» == null) { ctx.«word» = «text_literal» }
        $.«word»[?(@.«word» > «number»)].«word»¦$..«word»[*]¦//«word»[@«word»='«word»']/text()
        «variable» == «text_literal» && «variable» != «text_literal»¦*/«digit» * * * *
        .«word»[] | select(.«word» == "«word»")¦^(?<«word»>\\d+)\\s+(.*)$
        %{«word»:«word»} %{«word»:«word»}¦(&(objectClass=«word»)(«word»=«word»))
        «word»=eq.«lead»&or=(«word».gt.«number»,«word».is.null)¦return «variable» * «number»;
        =IF(«letter»«digit»>«number»,"«word»","«word»")¦Math.«word»(«variable», «number»)
        arn:aws:«word»::«number»:«word»/*¦**/*.«extension»
    """,
    "named_path": """
        /etc/«word»/«word».conf¦/etc/nginx/nginx.conf¦/etc/hosts¦/etc/hosts¦/etc/«word»¦/tmp/«word»
        /var/log/«word»/error.log¦/var/log/syslog¦/usr/bin/«word»¦/usr/local/«segments»¦~/.«word»rc
        ~/.ssh/config¦/proc/cpuinfo¦/«unix_file»¦/«unix_file»¦C:\\Program Files\\«word»¦.env
        C:\\Windows\\System32\\drivers\\etc\\hosts¦../«segments»¦.git/config¦wp-config.php¦/bin/bash
        /var/www/«segments»¦/dev/null¦`«named_path»`¦.htaccess¦/home/«word»/«word».«extension»
    """,
    "path_opening": """
        how to «file_verb»¦how do I «file_verb»¦«file_verb» the file¦my «noun» is in¦where is
        the «noun» is at¦I tried to «file_verb»¦please «file_verb»¦what is¦you can find it in
        cannot «file_verb»¦add «small» «noun» to¦it is stored under¦«clause» in¦permission denied on
        see «small» «noun» in¦we moved it to¦«thing» «everyday» «everyday»¦no such file:
    """,
    "file_verb": "edit¦open¦change¦read¦check¦update¦reload¦configure¦find¦restore¦fix",
    "path_closing": """
        ␣and «clause»¦␣on «thing»¦␣is missing¦␣does not «everyday»¦␣for «small» «thing»¦.¦?¦␣file
        , but «clause»¦␣and it will not «everyday»
    """,
    "path_talk": """
        «path_opening» «named_path»«path_closing?»¦«path_opening» «named_path»«path_closing»
        «sentence» «path_talk»
    """,
    "tool": """
        npm¦yarn¦git¦make¦docker¦pip¦cargo¦kubectl¦go¦brew¦sudo apt¦systemctl¦python -m¦npx
        bundle exec¦«letters»
    """,
    "tool_verb": "install¦run¦build¦test¦push¦pull¦status¦restart¦update¦start¦clean¦«word»",
    "build_folder": "dist¦build¦node_modules¦«word»¦./«word»¦.«word»¦«word»/«word»",
    "everyday_command": """
        «tool» «tool_verb»¦«tool» «tool_verb» «word»¦«tool» «tool_verb» --«word» «flag»¦ls «flag»
        rm -rf «build_folder»¦rm «word».«extension»¦cd «build_folder»¦mkdir -p «build_folder»
        cat «word».«extension»¦chmod +x «word».sh¦cp «word».«word» «build_folder»¦tail -f «word».log
        grep «flag» «word» .¦curl -I «link»¦export «identifier»=«lead»¦./«word».sh¦ps aux
        «tool» «tool_verb» && «tool» «tool_verb»¦cd «word» && «tool» «tool_verb»¦ssh «word»@«host»
        «tool» «tool_verb» | grep «word»¦tar -xzf «word».tar.gz¦df -h
        rm -rf «build_folder» && «tool» «tool_verb»
    """,
    "command_opening": """
        run¦Run¦just run¦I ran¦try¦try running¦use¦after running¦you need to run¦then do¦when I type
        did you try¦«clause» with¦the output of¦execute
    """,
    "command_closing": """
        ␣before each «noun»¦␣and «clause»¦␣to «everyday» «small» «thing»¦␣first¦␣again¦␣fails
        ␣in «small» «noun»¦, then «clause»¦␣on «small» «noun»
    """,
    "command_talk": """
        «command_opening» `«everyday_command»`«command_closing»«stop?»¦«sentence» «command_talk»
        «command_opening» `«everyday_command»`«command_closing?»«stop?»
        «command_opening» «everyday_command»«command_closing»
        «command_opening» "«everyday_command»"«command_closing?»
        «sentence»↵```bash↵«everyday_command»↵```¦«command_opening»:↵↵    $ «everyday_command»↵
        «tool» «tool_verb» && «tool» «tool_verb»
    """,
    "stack_trace": """
        java.lang.«java_type»: «clause»↵ at com.«word».«word».«word»(«word».java:«number»)
        at java.lang.Thread.run(Thread.java:«number»)
        File "/«segments».py", line «number», in __«word»__↵ «variable»(«word»)
        at Object.<anonymous> (/«segments».js:«number»:«number»)
        PHP Warning: «clause» in /var/www/«segments».php on line «number»
    """,
    "code_mention": """
        what does __«word»__ do in «thing»¦«clause» __init__.py «clause»¦«thing» system («thing»)
        how to use «everyday»() in «platform»¦the «everyday»() function «clause»
        «thing» exec («thing»)¦«clause» process.env.«identifier»¦import «word» from '../«segments»'
        const «word» = require('«word»');¦def __init__(self, «word»):
        a:«digit»:{i:0;s:«digit»:"«word»";}¦«word».«word».«method»(«text_literal», «text_literal»);
        System.out.println(«text_literal»);¦import «word».«word».«word»↵import «word».«word»
        «sentence» («word» #«number»)↵↵«clause» `«identifier»()`¦«clause» from «word» #«number»
        «word»$$«word»$$/$$¦«number»:@:«word».@.«number»:@:.@.«number»:@:
        «clause» [].«method».call() «clause»¦«clause» `«word».prototype.«method».call()`«stop»
        «clause» `«everyday»()`«stop»¦«word».variable.set("«word»", «text_literal»)
        echo "«clause»" && exit «digit»¦«clause» '«word»' #«number»¦«thing» eval («number»)
        «thing» («number»"-«number» «word») -- «thing»¦$«number» or $«number»¦«thing» 100%> «thing»
        «clause» prototype «clause»¦«clause»?> «clause»
    """,
}
