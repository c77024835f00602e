"""XML that makes its parser fetch a file or a URL, or expand without end."""

RULES = {
    "xxe": """
        «prolog?»<!DOCTYPE «word» [«space?»«element_declaration?»«entity»«space?»]>«entity_use?»
        «prolog?»<!DOCTYPE «word» [↵«entity»↵«entity?»]>«entity_use?»¦«entity»
        «prolog?»<!DOCTYPE «word» [«entity»¦«xinclude»
        «prolog?»<!DOCTYPE «word» SYSTEM "«hostile_resource»">«entity_use?»
    """,
    "prolog": """
        <?xml version="1.0"?>¦<?xml version="1.0" encoding="UTF-8"?>↵¦<?xml version="1.0" ?>
    """,
    "element_declaration": "<!ELEMENT «word» ANY«space?»>¦<!ELEMENT «word» (#PCDATA)>",
    "hostile_resource": """
        file:///«unix_file»¦file:///c:/«windows_file»¦http://«address»:«number»/«word».dtd
        http://«callback_host»¦php://filter/resource=«word»¦expect://«lone_command»
        jar:«link»!/«word»¦netdoc:/«unix_file»
    """,
    "resource": """
        «hostile_resource»¦«link»¦«link».dtd¦/«unix_file»¦ftp://«host»/%«word»;¦«word».«extension»
    """,
    "entity": """
        <!ENTITY «word» SYSTEM "«resource»"«space?»>¦<!ENTITY «word» SYSTEM '«resource»'>
        <!ENTITY % «word» SYSTEM "«resource»">«space?»%«word»;¦<!ENTITY % «word» "«entity»">
        <!ENTITY % «word» SYSTEM "«resource»">¦<!ENTITY «word» PUBLIC "«thing»" "«resource»">
        <!ENTITY «identifier» "&«identifier»;&«identifier»;&«identifier»;&«identifier»;">
        <!ENTITY «word» "«lead»">¦<!ENTITY % «identifier» "%«identifier»;%«identifier»;">
    """,
    "entity_use": "<«word»>&«word»;</«word»>¦↵<«word»><«word»>&«word»;</«word»></«word»>",
    "xinclude": """
        <«word» xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include parse="text" href="«resource»"/></«word»>
        <xi:include href="«hostile_resource»" parse="text"/>
        <«letters»:include parse="text" href="«resource»"/>
    """,
    "ordinary_xml": """
        «prolog?»<!DOCTYPE html>↵<html lang="«language»">
        «prolog?»<!DOCTYPE «word» SYSTEM "«word».dtd">«xml_element»
        «prolog?»<!DOCTYPE «word» PUBLIC "-//«word»//DTD «thing» 1.«digit»//EN" "http://«host»/«segments».dtd">«xml_element»
        «prolog?»<!DOCTYPE cXML SYSTEM "http://«host»/schemas/«segments».dtd">
        «prolog?»«xml_element»¦«xml_element»«xml_element»
        <soap:Envelope xmlns:soap="http://schemas.xmlsoap.org/soap/envelope/"><soap:Body>«xml_element»</soap:Body></soap:Envelope>
        <samlp:Response xmlns:samlp="urn:oasis:names:tc:SAML:2.0:protocol" ID="_«hex»" Destination="«link»">«xml_element»
        <xs:include schemaLocation="«word».xsd"/>
        <ds:Transform Algorithm="http://www.w3.org/2001/10/xml-exc-c14n#"/>
        <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"><xsl:template match="/"><xsl:value-of select="«segments»"/>
        <d:propfind xmlns:d="DAV:"«namespace»><d:prop><d:«word»/></d:prop></d:propfind>
    """,
    "xml_element": """
        <«word»«namespace?»>«thing»</«word»>¦<«word»>«thing» &amp; «thing»</«word»>
        <«prefix»:«word» «word»="«lead»">«xml_element»</«prefix»:«word»>¦<«word» «word»="«link»"/>
    """,
}
