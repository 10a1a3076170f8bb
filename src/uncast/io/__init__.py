import cv2
from uncast.core.image import Image
def read(path):
    return Image(cv2.imread(str(path), -1)[..., ::-1].copy())
