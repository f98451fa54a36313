"""What is written for people: sheets, and output files that replace nothing of theirs."""
