"""Decisions to paragraphs, citations and the statements that they back.

Every pattern here has bounded repeats or runs on a bounded window, so that time grows linearly with the text.
"""
