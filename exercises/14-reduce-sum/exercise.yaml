name: reduce-sum
title: Sum an array
suite: reductions
kind: kernel
needs: [shared-memory, float-atomics]
tuned_needs: [barrier-counts, shuffles]
arguments:
  - {name: in, type: float, role: input, count: n}
  - {name: out, type: float, role: output, count: 1}
  - {name: n, type: int}
tolerance: {relative: 1e-6}
# Sums of whole numbers are exact in a float up to 2^24, in any order, so one element lost or doubled shows.
cases:
  - {with: {n: 1}, values: {integers: [1, 9]}, exact: true}
  - {with: {n: 31}, values: {integers: [1, 9]}, exact: true}
  - {with: {n: 1000}, values: {integers: [1, 9]}, exact: true}
  - {name: "n=1000, fractions", with: {n: 1000}}
  - {with: {n: 1024}, values: {integers: [1, 9]}, exact: true}
  - {with: {n: 4099}, values: {integers: [1, 9]}, exact: true}
  - {with: {n: 300007}, values: {integers: [1, 9]}, exact: true, checked: false}
bench:
  gpu: {with: {n: 268435456}, values: {integers: [-9, 9]}, exact: true}
  cpu: {with: {n: 262144}, values: {integers: [-9, 9]}, exact: true}
  peer: {name: CUB}
  flops: n
hints:
  - "Do it in two stages: each block finds the sum of its own share, then the blocks' sums are combined."
  - "Every thread puts a number in partial[threadIdx.x]. One with no element puts 0 there, and stays for the barriers."
  - "Start with half = THREADS / 2 and halve it each round. Threads below half add partial[threadIdx.x + half] to their own slot."
  - "Call __syncthreads() after filling partial and after each round, outside the if, so that the whole block reaches it."
  - "Thread 0 ends with atomicAdd(out, partial[0]). Before the launch, solve clears out with cudaMemset(out, 0, sizeof(float))."
wrong:
  - {name: no-barrier, fails_with: race, why: "A round reads slots that another warp is still writing."}
  - {name: plain-add, fails_with: race, why: "Two blocks can read the same old total, and one's share is lost."}
  - {name: not-cleared, fails_with: uninitialized, why: "The sum is added to whatever out[0] held."}
  - {name: short-tree, fails_with: wrong-answer, why: "The tree stops a round early, with two sums left."}
