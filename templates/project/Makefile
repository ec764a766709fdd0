# On Linux this needs only the CUDA toolkit. On a Mac each recipe runs at lab's runner (see `lab help shims`).
# To use the runner from Linux too: make ON_GPU="gpu run"
ifeq ($(shell uname -s),Darwin)
ON_GPU = gpu run
endif
# For a recipe of several commands, in quotes.
LINE_ON_GPU = $(if $(ON_GPU),$(ON_GPU),sh -c)

PROGRAM = goi_cuda
SOURCES = $(wildcard *.cu *.c *.cpp)
HEADERS = $(wildcard *.cuh *.h *.hpp)
NVCC = nvcc
NVCCFLAGS = -O3 -lineinfo
IN = samples/glider.in
ARGS = $(IN) out.out 1 1 1 32 1 1

.PHONY: build run check clean

build: $(PROGRAM)

$(PROGRAM): $(SOURCES) $(HEADERS)
	$(ON_GPU) $(NVCC) $(NVCCFLAGS) $(SOURCES) -o $@

run: $(PROGRAM)
	$(LINE_ON_GPU) "./$(PROGRAM) $(ARGS) && cat out.out"

check: $(PROGRAM)
	$(ON_GPU) compute-sanitizer --error-exitcode 1 ./$(PROGRAM) $(ARGS)

clean:
	$(ON_GPU) rm -f *.out $(PROGRAM)
