# This file makes the folder a workspace: its runs are recorded in .lab/.
# The runners cpu (the emulator) and gpu (nvcc and this machine's card) need no settings.
#
# default: cpu
# runners:
#   gpu: {cuda: /usr/local/cuda-12.4, host_compiler: g++-12, flags: [-O3]}
