"""The commonest families' `steps`, which `engine.compute.step_kernel` joins into an EM step.

Each is a named tuple of the family's shape, with compiled methods. `unpack` and `pack` are given
the column at which the family's parameters begin. The M-steps are written here alone. The other
methods have twins in NumPy, since scoring new people should not have to load Numba.
"""
