"""Every function and method that an expression can call."""

from ensue.language.expr.functions import arithmetic, collections, conversion, dates, methods, predicates, text

FUNCTIONS = arithmetic.FUNCTIONS | collections.FUNCTIONS | conversion.FUNCTIONS | dates.FUNCTIONS | text.FUNCTIONS
PREDICATES = predicates.PREDICATES
METHODS = methods.METHODS

# Not part of expr, so they reserve no names: a variable or field may be called `money`.
ADDITIONS = frozenset({"money", "formatDate"})
