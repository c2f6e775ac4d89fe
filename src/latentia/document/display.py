"""Documents and tables that show themselves, at a prompt and in a notebook."""

from dataclasses import replace

import pandas as pd

from latentia.document.blocks import Document, Heading, Paragraph, Table
from latentia.document.html import document_fragment, table_fragment
from latentia.document.terminal import as_text
from latentia.document.tidy import tidy_frame


class DisplayedTable(Table):
    def tidy(self) -> pd.DataFrame:
        """The table for calculation, with every number at full precision in a cell of its own.

        ``5.07 (0.05)`` under "Profile 1" becomes the columns "Profile 1" and "Profile 1 SE".
        Every row has its labels, and what is blank or undefined is NaN.
        """
        return tidy_frame(self)

    def __repr__(self) -> str:
        return as_text([self])

    def _repr_html_(self) -> str:
        return table_fragment(self)


class DisplayedDocument(Document):
    @property
    def tables(self) -> dict[str, DisplayedTable]:
        return {block.key: block for block in self.blocks if isinstance(block, DisplayedTable)}

    def __repr__(self) -> str:
        opening = [Heading(self.title), *([Paragraph(self.subtitle)] if self.subtitle else [])]
        return as_text([*opening, *self.blocks], self.lang, numbered=True)

    def _repr_html_(self) -> str:
        return document_fragment(self)


def displayed(document: Document) -> DisplayedDocument:
    blocks = [DisplayedTable(**vars(b)) if isinstance(b, Table) else b for b in document.blocks]
    return replace(DisplayedDocument(**vars(document)), blocks=blocks)
