from .api import WhiteBalance as WhiteBalance
from .api import correct as correct
from .api import estimate as estimate
from .api import estimate_shared as estimate_shared
from .api import save_cube as save_cube
from .core.edit import Edit as Edit
from .core.illuminant import Illuminant as Illuminant
from .core.image import Image as Image
from .core.metrics import angular_error as angular_error
from .core.preview import Preview as Preview
from .errors import UncastError as UncastError
from .estimators.learned import Model as Model
from .estimators.registry import Estimator as Estimator
from .io import read as read
from .io import write as write
from .io.lights import load_light as load_light
from .io.lights import save_light as save_light
from .io.metadata.sidecar import save_sidecar as save_sidecar
from .shoot.pooling import estimate_consistent as estimate_consistent
from .video.tracking import Tracker as Tracker

__version__: str
