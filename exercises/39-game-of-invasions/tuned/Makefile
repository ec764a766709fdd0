NVCC = nvcc
NVCCFLAGS = -O3
OBJECTS = main.o input.o simulation.o goi_cuda.o
HEADERS = goi.cuh input.h planes.cuh cells.cuh halo.cuh tile.cuh

.PHONY: build clean

build: goi_cuda

goi_cuda: $(OBJECTS)
	$(NVCC) $(NVCCFLAGS) $(OBJECTS) -o $@

%.o: %.cu $(HEADERS)
	$(NVCC) $(NVCCFLAGS) -c $< -o $@

%.o: %.c input.h
	$(NVCC) $(NVCCFLAGS) -c $< -o $@

clean:
	rm -f goi_cuda $(OBJECTS)
