"""Operators and JavaScript sent to a document database, and the filters that clients do send.

JSON is written as the splitter hands it on: a key with the first operator under it.
"""

RULES = {
    "nosql": """
        "«credential»":«space?»{«space?»"«operator_name»":«space?»«operand»
        «credential»[«operator_name»]«brackets?»=«lead?»¦"«credential»":«space?»{"«bypass»
        "«identifier»":«space?»{"«blank_bypass»¦«word»[«credential»][«negation»]=«lead?»
        «identifier»[$regex]=«any_pattern»¦«identifier»[$gt]=¦«identifier»[$where]=«lead»
        «lead?»[«negation»]=«digit»¦"$where":«space?»"«where_script»¦«nosql_script»¦«nosql_script»
        «nosql_exit?»$where: '«where_script»'¦«nosql_script»¦{«space?»«negation»: «operand»«space?»}
        {$gt: ''}¦«credential»[«negation»]=«lead»&«credential»[«operator_name»]=«lead»
        "«blank_bypass»¦"$function":{"body":"function(){«where_script»¦«identifier»_id[$ne]=«digit»
        "email":«space?»{"«negation»":«space?»«any_operand»
    """,
    "credential": """
        password¦password¦password¦pass¦passwd¦pwd¦username¦user¦login¦token¦secret¦apikey¦api_key
        otp¦resetToken¦pin¦auth
    """,
    "negation": "$ne¦$ne¦$ne¦$nin¦$gt¦$regex¦$not¦$exists",
    "operator_name": "«negation»¦«negation»¦$gte¦$lt¦$in¦$lte",
    "brackets": "[]",
    "operand": 'null¦null¦1¦""¦"«word»"¦true¦undefined¦"«any_pattern»"¦["«word»"]¦«number»',
    "any_operand": 'null¦""¦".*"',
    "any_pattern": ".*¦^.*¦.{«digit»}¦^«letter».*¦^.{«digit»}$¦.+¦«letter».{«digit»}",
    "bypass": '«negation»":«space?»«operand»',
    "blank_bypass": """
        $gt":«space?»""¦$gt":«space?»undefined¦$regex":«space?»".*"¦$gte":""¦$regex":"^.{«digit»}
    """,
    "nosql_exit": "', ¦1, ¦true, ¦, ¦\", ",
    "where_script": """
        1 == 1¦1==1¦sleep(«number»)¦return true¦this.«credential».match(/«any_pattern»/)¦«word»
        this.«word» == this.«word»¦function(){return «where_script»}
        this.«credential»[«digit»]=='«letter»'¦Object.keys(this)[«digit»].match('«any_pattern»')
    """,
    "nosql_script": """
        «lead?»«quote» && this.«word».match(/«any_pattern»/)//
        «lead?»«quote»;«space?»return «truth»;«space?»var «word»=«quote»¦«number?»;return «truth»;
        «lead?»«quote»«space?»||«space?»«truth»«nosql_tail?»¦«lead?»';sleep(«number»);«nosql_tail?»
        «lead?»', $or: [ {}, { '«letter»':'«letter»¦' } ], $comment:'«thing»'¦|| «number»==«number»
        db.«word».«collection_call»({«word?»});¦«lead?»«quote»;while(true){}
        «lead?»«quote?»;«word»=new Date();do{«word»=new Date();}while(«word»-«word»<«number»);
        «lead?»«quote» && «where_script»«nosql_tail?»¦';return '«letter»'=='«letter»' && ''=='
        «lead?»«quote»});db.«word».«collection_call»();//
    """,
    "collection_call": "insert¦find¦drop¦remove¦mapReduce",
    "truth": "true¦1==1¦'«letter»'=='«letter»¦'1'=='1'¦''=='¦this.«word»",
    "nosql_tail": "//¦%00¦||'¦␣&& '1'=='1¦;'¦+'",
    "filtered": """
        «letters»¦«seen»¦price¦age¦score¦status¦type¦createdAt¦updatedAt¦deletedAt¦date¦name¦title
        tags¦count¦category¦state¦_id¦«letters».«letters»
    """,
    "filter_operator": """
        $eq¦$ne¦$gt¦$gte¦$lt¦$lte¦$in¦$nin¦$all¦$like¦$contains¦$containsi¦$size¦$elemMatch
        $«letters»
    """,
    "filter_operand": """
        «number»¦«number»¦"«thing»"¦"«number»-«digit»-«digit»"¦["«word»","«word»"]¦true¦false
        {"«word»":«number»¦[«number»,«number»]
    """,
    "ordinary_filter": """
        {"«filtered»":«space?»{"«filter_operator»":«space?»«filter_operand»}}
        {"«filtered»":«space?»{"«filter_operator»":«space?»«filter_operand»}}
        {"«filtered»":{"$exists":«space?»true}}¦{"«filtered»":{"$ne":null}}
        {"«filtered»":{"$regex":"^«thing»","$options":"i"}}¦{"«filtered»":{"$regex":"«word»"}}
        {"$«junction»":[«ordinary_filter»,«ordinary_filter»]}¦{"$«word»":«space?»«filter_operand»}
        {"«word»":{"$«marker»":"«lead»"}}¦{"$«marker»":"«link»"}
        {"$«letters»":"","$«letters»":«number»}¦{"$«stage»":«ordinary_filter»}
        {"«word»":{"$ref":"#/«segments»"}}¦{"«credential»":{"$«marker»":"«lead»"}}
        {"$«stage»":{"«word»":"$«word»"}}¦«filtered»[«filter_operator»]«brackets?»=«lead»
        filters[«filtered»][«filter_operator»]=«lead»¦filters[$or][«digit»][«filtered»][$eq]=«lead»
        $«word»[«word»]=«lead»¦{"«word»":{"prototype":"«word»"}}¦«word»[«credential»][$eq]=«word»
        {"«word»":{"\\u«number»«number»":"«thing»"}}¦«noun»[«filtered»][«filter_operator»]=«number»
    """,
    "junction": "or¦and¦nor",
    "marker": "ref¦schema¦id¦type¦oid¦date¦numberLong¦value¦current_url¦browser¦os¦lib¦device_id",
    "stage": "match¦group¦set¦inc¦push¦project¦sort¦lookup¦sum¦text¦search¦select¦set_once",
    # Under a name such as `where`, a client may filter on anything.
    "stated_filter": """
        «ordinary_filter»¦{"«filter_subject»":{"«filter_operator»":«filter_operand»}}
        {"«filter_subject»":{"$exists":true}}¦{"«filter_subject»":{"$regex":"^«word»"}}
        {"«word»":{"$inQuery":{"where":«ordinary_filter»}}}
    """,
    "filter_subject": "user¦username¦login¦email¦«noun»",
    "filter_name": "where¦where¦filter¦filters¦selector¦criteria¦conditions¦pipeline¦query",
}
