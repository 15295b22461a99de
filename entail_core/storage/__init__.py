"""Paths on a disk or an object store, and what makes writing to them safe."""
