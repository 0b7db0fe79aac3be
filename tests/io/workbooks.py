"""The smallest .xlsx and .ods files, for cells that no writing library makes."""

import io
import zipfile

OOXML, ODF = "http://schemas.openxmlformats.org", "urn:oasis:names:tc:opendocument:xmlns"
TABLE = [["a", "b", "y"], *([i / 2, i * 7 % 5, "uv"[i % 2]] for i in range(8))]


def xlsx(rows):
    def relation(kind, target):
        return (
            f'<Relationships xmlns="{OOXML}/package/2006/relationships"><Relationship Id="rId1" '
            f'Type="{OOXML}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
            "</Relationships>"
        )

    main = f'xmlns="{OOXML}/spreadsheetml/2006/main"'
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("[Content_Types].xml", f'<Types xmlns="{OOXML}/package/2006/content-types"/>')
        file.writestr("_rels/.rels", relation("officeDocument", "xl/workbook.xml"))
        file.writestr(
            "xl/workbook.xml",
            f'<workbook {main} xmlns:r="{OOXML}/officeDocument/2006/relationships">'
            '<sheets><sheet name="S" sheetId="1" r:id="rId1"/></sheets></workbook>',
        )
        file.writestr("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/sheet1.xml"))
        file.writestr(
            "xl/worksheets/sheet1.xml",
            f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>",
        )
    return content.getvalue()


def xlsx_row(number, values):
    cells = (
        f'<c r="{column}{number}" t="inlineStr"><is><t>{value}</t></is></c>'
        if isinstance(value, str)
        else f'<c r="{column}{number}"><v>{value}</v></c>'
        for column, value in values.items()
    )
    return f'<row r="{number}">{"".join(cells)}</row>'


def ods(rows):
    spaces = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(zipfile.ZipInfo("mimetype"), "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr(
            "META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{ODF}:manifest:1.0"/>'
        )
        file.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def ods_cell(value, times=1):
    start = f'<table:table-cell table:number-columns-repeated="{times}" office:value-type='
    if isinstance(value, str):
        return f'{start}"string"><text:p>{value}</text:p></table:table-cell>'
    return f'{start}"float" office:value="{value}"/>'


def ods_row(cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>'


XLSX_TABLE = "".join(
    xlsx_row(number, dict(zip("ABC", row, strict=True))) for number, row in enumerate(TABLE, 1)
)
ODS_TABLE = "".join(ods_row("".join(map(ods_cell, row))) for row in TABLE)
