#!/bin/sh
# Short runs of the sensor recipe, each with one part changed, scored on INTEL-TAU's two cameras.
# Usage: benchmarks/ablation.sh DATA OUTPUT [NAME]...
set -e
data=$1 output=$2
shift 2
wanted=" $* "
photos=$data/photos:layout=balanced

try() {
    name=$1 settings=$2
    shift 2
    case $wanted in "  " | *" $name "*) ;; *) return ;; esac
    echo "$name"
    uncast train "raw:steps=1200,$settings" "$data/nus8" "$data/cubeplus" "$@" --test "$data/inteltau" -o "$output/$name.onnx"
}

try weighing members=1 "$photos"
try two-members weighing=false,members=2 "$photos"
try one-member weighing=false,members=1 "$photos"
try no-photos weighing=false,members=1
try no-histograms weighing=false,members=1,stages=picture+picture "$photos"
try no-picture weighing=false,members=1,stages=histogram+histogram "$photos"
try no-collage weighing=false,members=1,collage=0 "$photos"
try no-sensors weighing=false,members=1,sensors=0 "$photos"
try no-darkness weighing=false,members=1,darkness=0 "$photos"
