"""SQL for the crowd. Writes here expect `Database.exclusive`.

Statements that run for every task are built once, at the top of their module.
"""
