"""The content of documents: locales, prose, tables and charts, without coordinates or fonts."""
