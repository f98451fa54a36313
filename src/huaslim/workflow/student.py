"""One method's model."""

from typing import TYPE_CHECKING

from huaslim.methods.registry import METHODS
from huaslim.methods.settings import MethodSettings
from huaslim.training.recipe import Recipe
from huaslim.workflow.materials import WorkMaterials
from huaslim.workflow.teacher import TEACHER, TRAINER
from huaslim.workflow.tokenize import TOKENS
from huaslim.workflow.work import Work

if TYPE_CHECKING:
    from huaslim.training.trainer import Trained


def recipe_for(work: Work, method: str, settings: MethodSettings) -> Recipe:
    return METHODS[method].recipe(WorkMaterials(work), settings)


def train_student(work: Work, recipe: Recipe, name: str) -> "Trained":
    """A plain recipe would only repeat the teacher."""
    return work[TEACHER] if recipe.is_plain else work[TRAINER].train(work[TOKENS], recipe, name)
