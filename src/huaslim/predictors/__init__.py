"""Any classifier behind one interface: texts in, scores out."""
