"""Who made the public datasets, and on what terms, for model cards."""

_THUMBNAILS = (
    "The 64x64 thumbnails are Yue and Wei's (shuwei666/Color-Constancy-PCC and "
    "shuwei666/DMCC-Cross-sensor-color-constancy). Neither repository states terms, and we have not seen those of "
    "the originals; Cube++, which contains Cube+, is CC BY 4.0."
)

_NO_TERMS = "No terms are stated for the photos."

CREDITS = {
    "colorchecker": f"Gehler et al. 2008; Shi and Funt 2010; labels by Hemrit et al. 2018. {_THUMBNAILS}",
    "nus8": f"Cheng, Prasad and Brown 2014. {_THUMBNAILS}",
    "cubeplus": f"Banić et al. {_THUMBNAILS}",
    "inteltau": f"Laakom et al. {_THUMBNAILS}",
    "mimo": "Beigpour et al. 2014. No terms stated.",
    "flowers": "Flickr users. CC BY 2.0.",
    "reviewed": "Photos of the other sets, with a model's verdict on whether each has a cast.",
    "traced": "Rendered by uncast, with photos of the other sets as textures.",
    "adwiens": "Unsplash.",
    "scenes": f"Intel Image Classification. {_NO_TERMS}",
    "coco": "COCO 2014 (Lin et al.). The originals have various Creative Commons licences, some non-commercial.",
    "faces": "FairFace (Karkkainen and Joo). Our copy states no terms; the original is reported to be CC BY 4.0.",
    "pets": f"From chanakya2734/Image-classification-using-CNN. {_NO_TERMS}",
    "rooms": f"Ahmed and Moustafa 2016, who ask to be cited. {_NO_TERMS}",
    "people": f"Clothing Co-Parsing (Yang, Luo and Lin 2014). {_NO_TERMS}",
    "products": f"From GaneshNeupane01/Fashion-Recommendation-System. {_NO_TERMS}",
    "food": f"From alexanderjanuar/Transfer-Learning-Pytorch. {_NO_TERMS}",
    "sunsets": f"Flickr users, from jennabreeden/sunsetDetector. {_NO_TERMS}",
    "snapshots": f"Flickr users, from jennabreeden/sunsetDetector. {_NO_TERMS}",
    "groceries": "Grocery Store Dataset (Klasson et al. 2019). MIT.",
    "clothes": "Clothing dataset (Grigorev). CC0.",
    "day-night": f"Pexels, from jayeshsaita/Day-Night-Classifier. {_NO_TERMS}",
    "nature": f"Unsplash, from JBlitzar/inpainting. {_NO_TERMS}",
    "sea": f"Sea Animals Image Dataset. {_NO_TERMS}",
    "photos": "nips17, flowers: CC BY 2.0. cid22: CC BY-SA 4.0 (Cloudinary). clic2025, adwiens: Unsplash.",
}
"""By the name of the dataset's folder."""
