"""One adapter for each publisher's engine. Every quirk of a library or format stays here."""
