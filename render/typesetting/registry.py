"""The typesetter of each kind of document."""

from collections.abc import Callable

from render.typesetting.business.document import typeset_business_document
from render.typesetting.context import DocumentContext, TypesetPage
from render.typesetting.prose.document import typeset_prose
from schemas.document_kind import DocumentKind

TYPESETTERS: dict[DocumentKind, Callable[[DocumentContext], list[TypesetPage]]] = {
    "invoice": typeset_business_document,
    "statement": typeset_business_document,
    "article": typeset_prose,
    "report": typeset_prose,
}
