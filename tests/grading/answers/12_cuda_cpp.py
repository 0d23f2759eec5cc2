from attempts import valid, wrong

wrong("cube_cpp", "out-of-bounds")("""
__global__ void cube_cpp(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n) out[i] = x[i] * x[i] * x[i];
}""")


@wrong("read_ptx", "wrong-prediction", says="read_ptx(1, 0)")
def ignores_the_block(block, thread):
    return 3 * thread + 1 if thread % 2 else thread // 2


wrong("transpose_cpp", "out-of-bounds")("""
__global__ void transpose_cpp(const float *in, float *out, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && col < cols) out[col * cols + row] = in[row * cols + col];
}""")

wrong("bell_curve_cpp", "over-budget", says="float64_flops")("""
__global__ void bell_curve_cpp(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = 0.39894228 * expf(-0.5f * x[i] * x[i]);
}""")

wrong("grey_histogram_cpp", "race")("""
struct Pixel { unsigned char r, g, b; };
__global__ void grey_histogram_cpp(const Pixel *pixels, int *bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) bins[(pixels[i].r + pixels[i].g + pixels[i].b) / 3]++;
}""")

wrong("sum_of_squares_cpp", "over-budget", says="global_atomics")("""
__global__ void sum_of_squares_cpp(const float *x, float *out, int n) {
    float total = 0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += 1024) total += x[i] * x[i];
    atomicAdd(out, total);
}""")


valid("cube_cpp")("""
template <int N> __device__ float power(float x) { return x * power<N - 1>(x); }
template <> __device__ float power<0>(float) { return 1; }

extern "C" __global__ void __launch_bounds__(256)
cube_cpp(const float *__restrict__ x, float out[], unsigned n)
{
    for (size_t i = threadIdx.x + blockIdx.x * blockDim.x; i < n; i += gridDim.x * blockDim.x)
        *(out + i) = power<3>(__ldg(x + i));
}""")

valid("transpose_cpp")("""
__global__ void transpose_cpp(const float *in, float *out, int rows, int cols)
{
    __shared__ float tile[16][17];
    const auto x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
    if (top + y < rows && left + x < cols) tile[y][x] = in[(top + y) * cols + left + x];
    __syncthreads();
    if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}""")

valid("bell_curve_cpp")("""
#include <cmath>
constexpr float SCALE = 0.3989422804014327;
__global__ void bell_curve_cpp(const float *x, float *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    out[i] = SCALE * std::exp(-x[i] * x[i] / 2);
}""")

valid("grey_histogram_cpp")("""
__global__ void grey_histogram_cpp(const uchar3 *pixels, int *bins, int n)
{
    __shared__ int own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) {
        auto [r, g, b] = pixels[i];
        atomicAdd(own + (r + g + b) / 3, 1);
    }
    __syncthreads();
    atomicAdd(bins + threadIdx.x, own[threadIdx.x]);
}""")

valid("sum_of_squares_cpp")("""
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void sum_of_squares_cpp(const float *x, float *out, int n)
{
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    double total = 0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += 1024) total += pow(x[i], 2);
    total = cg::reduce(warp, total, cg::plus<double>());
    if (warp.thread_rank() == 0) atomicAdd(out, (float)total);
}""")


wrong("cube_cpp", "wrong-result")("""
__global__ void cube_cpp(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = expf(3 * logf(x[i]));
}""")

wrong("bell_curve_cpp", "wrong-result")("""
__global__ void bell_curve_cpp(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = fabsf(x[i]) > 4 ? 0 : 0.39894228f * expf(-0.5f * x[i] * x[i]);
}""")

wrong("grey_histogram_cpp", "wrong-result")("""
struct Pixel { unsigned char r, g, b; };
__global__ void grey_histogram_cpp(const Pixel *pixels, int *bins, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) atomicAdd(&bins[(pixels[i].r + pixels[i].g + pixels[i].b) / 3 % 255], 1);
}""")
