"""Write small Word files."""

import zipfile
from xml.sax.saxutils import escape

USUAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def level(depth, pattern, number_format="decimal", start=1, more=""):
    return (
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="{start}"/><w:numFmt w:val="{number_format}"/>{more}'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
    )


def definition(name, *levels):
    return f'<w:abstractNum w:abstractNumId="{name}">{"".join(levels)}</w:abstractNum>'


def listing(list_id, name, start=None):
    restart = f'<w:lvlOverride w:ilvl="0"><w:startOverride w:val="{start}"/></w:lvlOverride>' if start else ""
    return f'<w:num w:numId="{list_id}"><w:abstractNumId w:val="{name}"/>{restart}</w:num>'


NUMBERING = definition(0, level(0, "[%1]"), level(1, "(%2)", "lowerLetter"), level(2, "(%3)", "lowerRoman"))
NUMBERING += listing(1, 0)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(content, list_id=None, depth=0, style=None, properties=""):
    """`content` is text, or runs as XML."""
    if style:
        properties += f'<w:pStyle w:val="{style}"/>'
    if list_id is not None:
        properties += f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def write_word(file, *body, namespace=USUAL, numbering=NUMBERING, **parts):
    parts |= {"document": f"<w:body>{''.join(body)}</w:body>", "numbering": numbering}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(f"word/{name}.xml", f'<w:{name} xmlns:w="{namespace}">{content}</w:{name}>')
        relations = "".join(f'<Relationship Type="relationships/{name}" Target="{name}.xml"/>' for name in parts)
        package.writestr("word/_rels/document.xml.rels", f"<Relationships>{relations}</Relationships>")
    return file
