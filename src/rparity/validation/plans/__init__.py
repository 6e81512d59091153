"""Plans: which rows train and which are held out. A built-in one draws what its R idiom does."""

from rparity.validation.plans.base import Plan, Seed
from rparity.validation.plans.given import GivenFolds, PlanLike, bound_plan

__all__ = ["GivenFolds", "Plan", "PlanLike", "Seed", "bound_plan"]
