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

try two-members members=2 "$photos"
try one-member members=1 "$photos"
try no-photos members=1
try no-histograms members=1,stages=picture+picture "$photos"
try no-picture members=1,stages=histogram+histogram "$photos"
try no-collage members=1,collage=0 "$photos"
try no-sensors members=1,sensors=0 "$photos"
try no-darkness members=1,darkness=0 "$photos"
