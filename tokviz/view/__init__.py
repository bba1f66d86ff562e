"""How results look: the token view and its payloads, charts, and export formats."""
