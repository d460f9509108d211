"""Which works to build. Start at `investment`.

It lists the `options`, estimates their `gains`, has `portfolio` choose within the budget, and
measures the choice on other storms. `benefits` discounts the damage that a work prevents.
"""
