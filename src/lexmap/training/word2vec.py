"""Skip-gram and CBOW."""

from lexmap.training.continuation import inherit
from lexmap.training.driver import run_epochs
from lexmap.training.job import Fit, Job
from lexmap.training.negative_sampling import NegativeSampling
from lexmap.training.softmax import Softmax


def fit(job: Job) -> Fit:
    is_exact = job.settings.loss == "softmax"
    learner = Softmax(job) if is_exact else NegativeSampling(job, noise_power=0.75)
    spaces = {"input": learner.inputs, "context": learner.contexts}
    inherit(job, spaces)
    return Fit(spaces, details={"losses": run_epochs(job, learner)})
