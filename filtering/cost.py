def check_cost(*a): pass
