"""Rays and boxes in cubes and prisms.

This is a port of the Go package internal/collide, and clients/conformance/geometry.json holds both to the same answers.
So the order of its floating-point operations must stay as it is there.
"""
