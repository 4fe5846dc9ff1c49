"""Other tools' data sets, in and out. A reader gives takes as they lie, and a field map says what they mean."""
