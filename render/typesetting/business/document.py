"""The typesetter of invoices and statements."""

from render.typesetting.business.fitted import typeset_fitted_document
from render.typesetting.business.kept import typeset_kept_document
from render.typesetting.business.state import DocumentState, are_frames_kept
from render.typesetting.context import DocumentContext, TypesetPage


def typeset_business_document(context: DocumentContext) -> list[TypesetPage]:
    """Return one page a layout."""
    state = DocumentState(context)
    return typeset_kept_document(state) if are_frames_kept(context) else typeset_fitted_document(state)
