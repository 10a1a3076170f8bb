"""Balance photos in a torch DataLoader's workers. Usage: python dataloader.py FOLDER_OF_CLASS_FOLDERS"""

import sys

import torch
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

import uncast

if __name__ == "__main__":
    steps = [v2.Resize((224, 224)), v2.ToImage(), uncast.WhiteBalance(), v2.ToDtype(torch.float32, scale=True)]
    photos = ImageFolder(sys.argv[1], transform=v2.Compose(steps))
    for batch, _labels in DataLoader(photos, batch_size=8, num_workers=2):
        print(*batch.mean((0, 2, 3)).tolist())
