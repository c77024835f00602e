"""Line breaks that start a header or a response, and text that merely has several lines."""

RULES = {
    "crlf": """
        «crlf_lead?»«line_break»«injected_header»¦«crlf_lead?»«line_break»«injected_header»
        «crlf_lead?»«line_break»«injected_header»«line_break»«injected_header»
        «crlf_lead?»«line_break»«injected_header»↵↵«word»¦«crlf_lead?»↵«space?»«any_header»
        «crlf_lead?»↵↵HTTP/1.1 200 OK↵«injected_header?»¦«crlf_lead?»嘊嘍Set-Cookie:«word»=«lead»
        «crlf_lead?»↵«line_break?»«injected_header»¦«lead?» HTTP/1.1↵Host: «host»↵↵GET /«word?»
        «word»@«host»↵«mail_header»«word»@«host»¦«lead?»↵«request_method» «link» HTTP/1.1
    """,
    "crlf_lead": "«lead»¦/¦/«word»¦/«word»/¦/#¦/?¦«language»¦«link»",
    "line_break": "↵¦↵¦↵¦↵¦↵␣",
    "request_method": "GET¦POST¦HEAD",
    "mail_header": "Bcc:«space?»¦Cc:«space?»¦RCPT TO:",
    "injected_header": """
        Set-Cookie:«space?»«word»=«lead»¦Set-Cookie:«space?»«word»=«lead»¦Location:«space?»«link»
        Set-Cookie:«space?»«word»=«lead»;«space?»«word»=/¦Location:«space?»//«host»
        Content-Length:«space?»«number»¦Content-Type:«space?»text/html¦X-XSS-Protection:«space?»0
        Refresh:«space?»0;url=«link»¦Access-Control-Allow-Origin:«space?»*
        Transfer-Encoding:«space?»chunked¦X-Forwarded-For:«space?»«address»¦X-Forwarded-Host: «host»
        Remote-Addr:«space?»«host»¦«word»Header:«space?»«word»¦Injected-Header:«space?»«word»
    """,
    "any_header": """
        X-«word»:«space?»«lead»¦X-«word»-«word»:«space?»«lead»¦«word»-Header:«space?»«word»
    """,
    "label": """
        «word»¦«word»¦Location¦Location¦Date¦From¦To¦Subject¦Host¦Server¦Content¦Type¦Phone¦Status
        «word»-«word»¦«thing»¦«foreign»
    """,
    # Browsers report the headers that they received, and people paste them.
    "response_header": """
        cache-control: «word»¦content-length: «number»¦content-type: application/json; charset=utf-8
        date: «word», «number» «word» «number» GMT¦x-«word»-«word»: «lead»¦x-«word»-id: «alphanumerics»-«alphanumerics»
        x-powered-by: «word»¦x-«word»: «alphanumerics»¦server: «word»
        access-control-«word»-headers: x-«word»¦etag: "«hex»"¦pragma: no-cache¦expires: «digit»
    """,
    "response_headers": "«response_header»↵¦«response_header»↵«response_headers»",
    "labelled_line": """
        «label»: «thing»¦«label»: «clause»¦«label»: «number»¦«word»: «link»¦«label»:«word»
        «word»: «contact»¦«sentence»¦«label»: «person»
    """,
    "several_lines": """
        «labelled_line»↵«labelled_line»¦«labelled_line»↵«several_lines»¦«sentence»↵↵«several_lines»
        «word»:↵  «several_lines»¦«word»↵«word»↵«number»¦«word»@«host»↵«word»@«host»
        BEGIN:VCARD↵VERSION:3.0↵FN:«thing»↵«word»;TYPE=«word»:«lead»↵END:VCARD¦«word»-http/«release»
        «response_header»↵«response_header»↵«response_headers»¦«clause» X-«word»-«word» «clause»
        version: HTTP/1.1¦«host»"«foreign»↵«sign?»«foreign?»«link»¦«foreign»X-«word»-«word»«foreign»
        --«alphanumerics»↵Content-Disposition: form-data; name="«word»"↵↵«thing»↵--«alphanumerics»
        Content-Disposition: form-data; name="«word»"; filename="«word».«extension»"↵Content-Type: image/«word»↵↵
        «clause»↵↵Signed-off-by: «contact»↵Co-authored-by: «contact»
        From: «contact»↵To: «contact»↵Cc: «contact»↵Subject: «thing»
    """,
}
