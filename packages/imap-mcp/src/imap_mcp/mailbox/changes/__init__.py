"""Changing messages and folders, and undoing it.

A change finds its `targets`, gets the person's `consent`, and goes chunk by chunk (`running`). Each chunk is written to
the `journal` before it is sent, and corrected afterwards to what the server shows. A write whose answer is lost is
never sent again on trust: we look at what happened. No original is removed unless its copy is known to exist.

The changes are `flags`, `moves`, `deletion`, `folders` and `undoing`. `flagging`, `carrying` and `unmoving` do one
chunk.
"""
