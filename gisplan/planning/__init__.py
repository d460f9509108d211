"""Many floods: who is stranded, the zones and the evacuation plan, risk per year, and works.

Start at `assessment`, which runs a `study` of many `storms`, makes a `plan` from them and checks
it on others. `forecast` does the same for the few storms of one forecast, and `works` chooses what
to build. `risk` gives losses per year.
"""
