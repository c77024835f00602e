"""Markup that runs nothing, as rich-text editors, e-mails, CMSs and Markdown produce it."""


def _elements(tags: str, content: str) -> str:
    """Return an alternative for each tag, since a rule cannot repeat a choice to close one."""
    return "¦".join(f"<{tag}«markup_attributes»>{content}</{tag}>" for tag in tags.split())


RULES = {
    "harmless_markup": """
        «markup_block»¦«markup_block»¦«markup_block»«markup_gap»«markup_block»¦«markup_inline»
        «markup_media»¦«markup_media»¦«markup_image»¦«markup_link»¦«markup_frame»¦«markup_svg»
        «markup_text» «markup_inline» «markup_text»¦«markup_page»¦«markup_head»¦«markup_cms»
        «markup_mail»¦«markup_markdown»¦«markup_styled»
    """,
    "markup_gap": "¦¦↵¦↵␣␣¦↵↵¦␣",
    "markup_text": """
        «markup_words»¦«markup_words»¦«markup_words».¦«markup_words», «markup_words»!¦«number»
        «markup_words»«markup_entity»«markup_words»¦«foreign»¦«word»'s «markup_words»
        «markup_words» («markup_words»)¦"«markup_words»"¦«markup_words»: «number»
    """,
    "markup_words": "«word»¦«noun» «word»¦«word» «noun» «word»¦«word» and «markup_words»",
    "markup_entity": "&nbsp;¦␣&amp;␣¦␣&mdash;␣¦&#8217;¦␣&copy;␣¦&hellip;¦␣&rarr;␣¦␣&euro;",
    # Addresses
    "markup_folder": """
        uploads¦images¦img¦media¦assets/img¦files¦static/«word»¦«word»¦«word»/«word»¦userfiles
        wp-content/uploads/20«markup_digit»«markup_digit»/0«markup_digit»¦sites/default/files
    """,
    "markup_root": """
        /¦/¦./¦../¦../../¦../../¦../../../¦../../../../¦https://«host»/¦https://«host»/¦//«host»/
        http://«host»/¦https://cdn.«word».«tld»/¦
    """,
    "markup_file": "«markup_root»«markup_folder»/«markup_name»",
    "markup_name": "«identifier»¦«letter»¦«word»-«number»x«number»¦«hex»¦IMG_«number»¦«uuid»",
    "markup_picture_url": """
        «markup_file».«markup_picture_type»¦«markup_file».«markup_picture_type»
        «markup_file».«markup_picture_type»¦«markup_file».«markup_picture_type»?v=«number»
        https://«host»/«word»?id=«hex»&amp;w=«number»¦data:image/png;base64,iVBORw0KGgo«base64»
        data:image/jpeg;base64,/9j/4AAQ«base64»¦data:image/gif;base64,R0lGOD«base64»
        cid:«word»@«hex»¦blob:https://«host»/«uuid»
    """,
    "markup_picture_type": "jpg¦jpg¦png¦png¦gif¦webp¦svg¦jpeg¦avif",
    "markup_url": """
        «link»¦«link»¦«link»?«noun»=«word»&amp;«noun»=«number»¦«link»?utm_source=«word»&id=«hex»
        «markup_file».html¦«markup_file».pdf¦«markup_root»«word»/¦#«word»¦#¦/«word»/«number»#«word»
        mailto:«word»@«host»¦mailto:«word»@«host»?subject=«word»¦tel:+«number»«number»
    """,
    # Attributes and styles
    "markup_digit": "0¦1¦2¦3¦4¦5¦6¦7¦8¦9",
    "markup_attributes": "¦¦¦«markup_attribute»¦«markup_attribute»«markup_attribute?»",
    "markup_attribute": """
        ␣class="«markup_class»"¦␣class="«markup_class» «markup_class»"¦␣class='«markup_class»'
        ␣style="«markup_css»"¦␣style="«markup_css»"¦␣id="«identifier»"¦␣title="«markup_words»"
        ␣data-«noun»="«identifier»"¦␣data-«noun»-«word»="«number»"¦␣data-«word»="true"¦␣dir="ltr"
        ␣data-«noun»='{"«noun»":«number»,"«word»":"«word»"}'¦␣data-src="«markup_picture_url»"
        ␣aria-label="«markup_words»"¦␣aria-hidden="true"¦␣role="«noun»"¦␣lang="«letter»«letter»"
        ␣align="«markup_side»"¦␣align=«markup_side»¦␣contenteditable="false"¦␣tabindex="0"
        ␣data-mce-style="«markup_css»"¦␣itemprop="«noun»"¦␣class=MsoNormal¦␣hidden
    """,
    "markup_class": """
        «word»¦«word»-«word»¦«word»__«word»¦col-md-«markup_digit»¦ql-align-«markup_side»¦alert
        wp-image-«number»¦alert alert-«noun»¦btn btn-primary¦fa fa-«word»¦language-«word»
    """,
    "markup_side": "left¦right¦center¦center¦justify",
    "markup_length": "«number»px¦«number»px¦100%¦«markup_digit».«markup_digit»em¦0¦auto¦«number»pt",
    "markup_colour": """
        #fff¦#333333¦#ff0000¦#«markup_digit»a«markup_digit»f«markup_digit»c¦red¦black¦transparent
        rgb(«number», «number», «number»)¦rgba(0,0,0,0.«markup_digit»)¦var(--«word»)
    """,
    "markup_font": "Arial¦Verdana, sans-serif¦'Times New Roman', serif¦&quot;Segoe UI&quot;¦«word»",
    "markup_css": """
        «markup_declaration»¦«markup_declaration»;¦«markup_declaration»;«space?»«markup_css»
    """,
    "markup_declaration": """
        color:«space?»«markup_colour»¦background-color:«space?»«markup_colour»¦display:«space?»none
        «markup_dimension»:«space?»«markup_length»¦«markup_dimension»:«space?»«markup_length»
        font-family:«space?»«markup_font»¦text-align:«space?»«markup_side»¦font-weight: bold
        border:«space?»1px solid «markup_colour»¦float:«space?»left¦display:«space?»block
        «markup_background»¦width: calc(100% - «number»px)¦transform: rotate(«number»deg)
        position:absolute;top:0;left:0¦text-decoration: underline¦mso-«word»-«word»:«word»
        background: linear-gradient(«number»deg, «markup_colour», «markup_colour»)
    """,
    "markup_dimension": "width¦height¦margin¦padding¦font-size¦line-height¦max-width¦margin-left",
    "markup_background": """
        background-image:«space?»url(«markup_picture_url»)¦background-image:url(«link».jpg)
        background-image:«space?»url('«markup_picture_url»')
        background:«space?»url(«markup_picture_url») no-repeat center
        background-image: url(&quot;«markup_picture_url»&quot;)
    """,
    "markup_size": """
        ␣width="«number»" height="«number»"¦␣width="100%"¦␣width=«number» height=«number»
    """,
    "markup_end": ">¦>¦/>¦␣/>",
    # Text
    "markup_content": """
        «markup_text»¦«markup_text»¦«markup_text»¦«markup_inline»¦«markup_text» «markup_inline»
        «markup_inline» «markup_text»
    """,
    "markup_inline": """
        «markup_phrase»¦«markup_phrase»¦«markup_phrase»¦«markup_link»¦«markup_link»¦«markup_image»
        «markup_text»<br«markup_end»«markup_text»¦<abbr title="«markup_words»">«word»</abbr>
        <font color="«markup_colour»" size="«markup_digit»">«markup_content»</font>
        <font face="«markup_font»">«markup_content»</font>¦<font color=red>«markup_text»</font>
        <time datetime="20«number»-0«markup_digit»-1«markup_digit»">«markup_text»</time>
    """,
    "markup_phrase": _elements(
        "b i u s em strong strong span span span code sub sup mark small del ins kbd q cite label",
        "«markup_content»",
    ),
    "markup_link": """
        <a href="«markup_url»"«markup_attributes»>«markup_content»</a>
        <a href="«markup_url»" target="_blank" rel="noopener noreferrer">«markup_text»</a>
        <a«markup_attribute» href="«markup_url»">«markup_image»</a>¦<a name="«word»"></a>
        <a href='«markup_url»'>«markup_text»</a>¦<a href=«link»>«markup_text»</a>
        <a href="«markup_file».zip" download>«markup_text»</a>
    """,
    "markup_block": """
        «markup_paragraph»¦«markup_paragraph»¦«markup_paragraph»¦«markup_container»¦«markup_table»
        «markup_container»¦«markup_styled»¦«markup_media»¦«markup_list»¦«markup_form»
        <details«markup_open?»><summary>«markup_text»</summary>«markup_gap»«markup_block»</details>
        <!-- «markup_text» -->«markup_gap»«markup_paragraph»¦<hr«markup_end»«markup_paragraph»
        <pre><code class="language-«word»">«word» = «number»↵«markup_words»</code></pre>
    """,
    "markup_open": '␣open¦␣open=""',
    "markup_paragraph": _elements(
        "p p p p p div div h1 h2 h3 h4 blockquote center address", "«markup_content»"
    ),
    "markup_container": _elements(
        "div div div section article blockquote header footer nav aside",
        "«markup_gap»«markup_block»«markup_gap»«markup_paragraph?»",
    ),
    "markup_styled": """
        <div style="«markup_background»">«markup_content?»</div>
        <div«markup_attributes» style="«markup_background»; «markup_css»">«markup_content»</div>
        <span style="«markup_css»">«markup_text»</span>¦<p style="«markup_css»">«markup_content»</p>
    """,
    "markup_list": """
        <ul«markup_attributes»>«markup_items»</ul>¦<ol«markup_attributes»>«markup_items»</ol>
        <dl><dt>«word»</dt><dd>«markup_content»</dd></dl>
    """,
    "markup_items": "«markup_gap»<li>«markup_content»</li>«markup_items?»",
    "markup_table": """
        <table«markup_attributes»>«markup_gap»<tbody>«markup_rows»</tbody>«markup_gap»</table>
        <table border="«markup_digit»" cellpadding="0" cellspacing="0">«markup_rows»</table>
        <table><thead><tr><th>«word»</th><th>«word»</th></tr></thead>«markup_rows»</table>
    """,
    "markup_rows": """
        <tr>«markup_gap»«markup_cell»«markup_cell?»</tr>«markup_gap»
        <tr«markup_attributes»>«markup_cell»«markup_cell»</tr>«markup_rows?»
    """,
    "markup_cell": """
        <td«markup_attributes»>«markup_content»</td>¦<td colspan="2">«markup_text»</td>
        <td valign="top" bgcolor="«markup_colour»">«markup_text»</td>¦<td>«number»</td>
    """,
    "markup_form": """
        <input type="checkbox" checked disabled«markup_end» «markup_text»
        <button type="button"«markup_attributes»>«markup_text»</button>
        <label for="«word»">«word»</label><input type="text" name="«word»" value="«word?»">
        <select name="«word»"><option value="«number»" selected>«word»</option></select>
        <progress value="«number»" max="100"></progress>
    """,
    # Pictures, sound and embeds
    "markup_image": """
        <img src="«markup_picture_url»"«markup_image_detail?»«markup_attributes»«markup_end»
        <img src="«markup_picture_url»" alt="«markup_words?»"«markup_image_detail?»«markup_end»
        <img«markup_image_detail» src="«markup_picture_url»"«markup_image_detail?»«markup_end»
        <img src='«markup_picture_url»'«markup_end»¦<img src=«markup_file».png«markup_size?»>
    """,
    "markup_image_detail": """
        ␣alt="«markup_words?»"¦«markup_size»¦«markup_size»¦«markup_attribute»¦␣border="0"
        ␣loading="lazy" decoding="async"¦␣srcset="«markup_srcset»"
        ␣srcset="«markup_srcset»" sizes="(max-width: «number»px) 100vw, «number»px"
    """,
    "markup_srcset": """
        «markup_file».jpg «number»w, «markup_file».jpg «number»w¦«markup_file».webp
        «markup_file».png 1x, «markup_file»@2x.png 2x
    """,
    "markup_playback": """
        ␣controls¦␣controls¦␣controls="controls"¦␣autoplay muted loop playsinline¦␣preload="none"
        ␣controls«markup_size»¦␣controls preload="metadata"¦␣controls autoplay
    """,
    "markup_breakpoint": 'media="(min-width: «number»px)"¦media="(orientation: portrait)"',
    "markup_poster": '␣poster="«markup_picture_url»"',
    "markup_source": """
        <source src="«markup_file».mp4" type="video/mp4"«markup_end»
        <source src="«markup_file».ogg">
        <source src="«markup_file».webm" type="video/webm"«markup_end»«markup_gap»«markup_source?»
        <source type="audio/mpeg" src="«markup_file».mp3"«markup_end»
        «markup_source»<track kind="captions" src="«markup_file».vtt" srclang="en" default>
    """,
    "markup_media": """
        <video«markup_playback»«markup_poster?»>«markup_gap»«markup_source»«markup_text?»</video>
        <video«markup_playback?» src="«markup_file».mp4"«markup_playback?»«markup_poster?»></video>
        <audio«markup_playback»>«markup_gap»«markup_source»«markup_gap»«markup_text?»</audio>
        <audio«markup_playback?» src="«markup_file».mp3"«markup_playback?»></audio>
        <picture><source srcset="«markup_srcset»" type="image/webp">«markup_image»</picture>
        <picture><source «markup_breakpoint» srcset="«markup_srcset»">↵«markup_image»↵</picture>
        <figure«markup_attributes»>«markup_image»<figcaption>«markup_text»</figcaption></figure>
        <p>«markup_image»</p>¦<div«markup_attributes»>«markup_frame»</div>¦«markup_frame»
        «markup_svg»
    """,
    "markup_frame": """
        <iframe«markup_size?» src="«markup_embed_url»"«markup_frame_details»></iframe>
        <iframe src="«markup_embed_url»"«markup_size»«markup_frame_detail?»></iframe>
        <iframe«markup_frame_detail?» src="«markup_embed_url»"></iframe>
    """,
    "markup_embed_url": """
        https://www.youtube.com/embed/«alphanumerics»
        https://player.vimeo.com/video/«number»«number»
        https://www.youtube-nocookie.com/embed/«alphanumerics»?si=«alphanumerics»&amp;start=«number»
        https://www.google.com/maps/embed?pb=!1m18!1m12!1d«number».«number»!2d-«number».«number»!2s«word»
        https://www.openstreetmap.org/export/embed.html?bbox=«number».«number»,«number».«number»
        https://«word».«word».«tld»/embed/«alphanumerics»¦https://www.«word».«tld»/«word»/«number»
    """,
    "markup_frame_details": "«markup_frame_detail»«markup_frame_details?»",
    "markup_frame_detail": """
        ␣frameborder="0"¦␣allowfullscreen¦␣frameborder="0" allowfullscreen=""¦␣loading="lazy"
        ␣allow="accelerometer; autoplay; clipboard-write; encrypted-media; picture-in-picture"
        ␣style="border:0;"¦␣referrerpolicy="no-referrer-when-downgrade"¦␣title="«markup_words»"
    """,
    "markup_svg": """
        <svg«markup_size»>«markup_gap»«markup_shape»«markup_shape?»</svg>
        <svg xmlns="http://www.w3.org/2000/svg"«markup_size?»«markup_canvas»>«markup_shape»</svg>
        <svg«markup_attribute»«markup_canvas»>«markup_shape»</svg>
    """,
    "markup_canvas": """
        ␣viewBox="0 0 «number» «number»"¦␣viewBox="0 0 24 24" fill="none" stroke="currentColor"
    """,
    "markup_shape": """
        <circle cx="«number»" cy="«number»" r="«number»" fill="«markup_colour»"/>
        <rect x="«number»" y="«number»"«markup_size» style="fill:«markup_colour»"></rect>
        <path d="M«number» «number»L«number».«number»-«number» «number»h«number»z"/>
        <line x1="0" y1="0" x2="«number»" y2="«number»" stroke="«markup_colour»" stroke-width="2"/>
        <polygon points="«number»,«number» «number»,«number» «number»,«number»"/>
        <g transform="translate(«number»,«number»)">«markup_shape»«markup_shape?»</g>
        <text x="«number»" y="«number»">«markup_text»</text>¦<use xlink:href="#«word»"></use>
        <title>«markup_words»</title>«markup_shape»
    """,
    # Whole documents
    "markup_page": """
        «markup_doctype?»<html«markup_attributes»>«markup_gap»<head>«markup_heads»</head>«markup_body»</html>
        «markup_doctype»<html lang="en">↵<head>↵«markup_heads»↵</head>↵«markup_body»↵</html>
        <html>«markup_body»</html>¦<meta charset="utf-8">«markup_block»
    """,
    "markup_doctype": """
        <!DOCTYPE html>«markup_gap»¦<!doctype html>«markup_gap»
        <!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd">↵
    """,
    "markup_body": "<body«markup_attributes»>«markup_gap»«markup_block»«markup_block?»</body>",
    "markup_heads": "«markup_head»«markup_gap»«markup_heads?»",
    "markup_head": """
        <meta charset="utf-8"«markup_end»¦<title>«markup_text»</title>¦<meta charset=UTF-8>
        <meta name="viewport" content="width=device-width, initial-scale=1"«markup_end»
        <meta http-equiv="Content-Type" content="text/html; charset=utf-8"«markup_end»
        <meta name="«noun»" content="«markup_words»"«markup_end»
        <meta property="og:«noun»" content="«link»"«markup_end»
        <link rel="stylesheet" href="«markup_file».css"«markup_end»
        <link href="«link».css?family=«word»" rel="stylesheet" type="text/css"«markup_end»
        <link rel="icon" href="«markup_picture_url»">
        <link rel="canonical" href="«link»"«markup_end»
        <style>«markup_sheet»</style>¦<style type="text/css">↵«markup_sheet»↵</style>
    """,
    "markup_sheet": """
        .«word» { «markup_css» }«markup_gap»«markup_sheet?»¦body{«markup_css»}
        #«word» > p, a:hover {«markup_css»}¦@media (max-width: «number»px) { «markup_sheet» }
    """,
    "markup_cms": """
        <!-- wp:paragraph -->↵«markup_paragraph»↵<!-- /wp:paragraph -->
        <!-- wp:«noun» {"id":«number»,"«word»":"«word»"} -->↵«markup_media»↵<!-- /wp:«noun» -->
        [caption id="«identifier»" align="alignleft"]«markup_image» «markup_text»[/caption]
        «markup_paragraph»<!--more-->«markup_block»¦<p>&nbsp;</p>↵«markup_block»
        <figure class="media"><oembed url="«markup_embed_url»"></oembed></figure>
        <!--StartFragment-->«markup_block»<!--EndFragment-->
    """,
    "markup_mail": """
        <div dir="ltr">«markup_content»<br><div class="gmail_quote">«markup_block»</div></div>
        <!--[if mso]>«markup_table»<![endif]-->¦<p class=MsoNormal>«markup_content»<o:p></o:p></p>
        <table role="presentation" width="100%" style="«markup_css»">«markup_rows»</table>
        «word» &lt;<a href="mailto:«word»@«host»">«word»@«host»</a>&gt; wrote:<br>«markup_block»
        «markup_paragraph»<img src="«link»?id=«hex»" width="1" height="1" style="display:none">
    """,
    "markup_markdown": """
        ## «markup_words»↵↵«markup_block»↵↵«markup_text»¦![«markup_words?»](«markup_picture_url»)
        «markup_text» [«markup_words»](«markup_url») «markup_text»¦«markup_text»↵↵«markup_media»
        [![«word»](«markup_picture_url»)](«markup_url»)¦<p align="center">↵␣␣«markup_image»↵</p>
        <details>↵<summary>«markup_text»</summary>↵↵- «markup_text»↵- «markup_text»↵↵</details>
        <!-- «markup_text» -->↵- [x] «markup_text»¦[img]«markup_picture_url»[/img] «markup_text»
    """,
}
