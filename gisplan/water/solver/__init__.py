"""The shallow-water solver. Start with `reference`, which is the whole scheme in plain NumPy.

basin, structures   what the solver is given: the grid, and its dikes, pumps and gates
boundaries          makes a basin from a terrain and a storm
stepping            `Solver`, which chooses the time step and counts the water
forcing             inflows, pumps and gates between one block of steps and the next
activity            which parts of the grid are dry or still, and can be left alone
scheme              the same scheme as `reference`, as fast kernels
strips, lanes       the kernels' memory layout, and their vector type
"""
