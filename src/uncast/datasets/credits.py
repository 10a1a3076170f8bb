"""Who made the public datasets, and on what terms, for model cards."""

_THUMBNAILS = (
    "The 64x64 thumbnails are Yue and Wei's (shuwei666/Color-Constancy-PCC and "
    "shuwei666/DMCC-Cross-sensor-color-constancy). Neither repository states terms, and we have not seen those of "
    "the originals; Cube++, which contains Cube+, is CC BY 4.0."
)

CREDITS = {
    "colorchecker": f"Gehler et al. 2008; Shi and Funt 2010; labels by Hemrit et al. 2018. {_THUMBNAILS}",
    "nus8": f"Cheng, Prasad and Brown 2014. {_THUMBNAILS}",
    "cubeplus": f"Banić et al. {_THUMBNAILS}",
    "inteltau": f"Laakom et al. {_THUMBNAILS}",
    "mimo": "Beigpour et al. 2014. No terms stated.",
    "photos": "nips17, flowers: CC BY 2.0. cid22: CC BY-SA 4.0 (Cloudinary). clic2025, adwiens: Unsplash.",
}
"""By the name of the dataset's folder."""
