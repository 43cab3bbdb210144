"""Layout analysis of unlabelled pages: the detector proposes regions, and the page's words and rules correct them.

Lengths are in points unless a name says otherwise.
"""
