// The kernels of tutorial_kernels.py in CUDA C++. Each paragraph is compiled by itself.

__global__ void vector_add(const float *a, const float *b, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}

__global__ void exp_tanh(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = expf(-x[i]) * tanhf(x[i]);
}

__global__ void stencil(const float *u, float *out, int n) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
        int i = y * n + x;
        out[i] = 0.2f * (u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
    }
}

__global__ void matmul(const float *a, const float *b, float *out, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && col < n) {
        float total = 0;
        for (int k = 0; k < n; k++) total += a[row * n + k] * b[k * n + col];
        out[row * n + col] = total;
    }
}

#define TILE 16
__global__ void tiled_matmul(const float *a, const float *b, float *out, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    float total = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
        tile_b[ty][tx] = col < n && start + ty < n ? b[(start + ty) * n + col] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) total += tile_a[ty][k] * tile_b[k][tx];
        __syncthreads();
    }
    if (row < n && col < n) out[row * n + col] = total;
}

__global__ void tree_sum(const float *x, float *out, int n) {
    __shared__ float partial[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    partial[t] = i < n ? x[i] : 0;
    __syncthreads();
    for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
        if (t < stride) partial[t] += partial[t + stride];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void histogram(const int *x, int *out, int n) {
    __shared__ int counts[256];
    int t = threadIdx.x;
    counts[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        atomicAdd(&counts[x[i]], 1);
    __syncthreads();
    atomicAdd(&out[t], counts[t]);
}

__global__ void all_pairs(const float *x, const float *y, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float xi = x[i], yi = y[i], total = 0;
        for (int j = 0; j < n; j++) {
            float dx = x[j] - xi, dy = y[j] - yi;
            total += 1.0f / sqrtf(dx * dx + dy * dy + 0.01f);
        }
        out[i] = total;
    }
}

__global__ void gather(const float *x, const int *index, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[index[i]];
}

__global__ void collatz(const long long *x, int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        long long value = x[i];
        int steps = 0;
        while (value != 1) {
            if (value % 2 == 0) value /= 2;
            else value = 3 * value + 1;
            steps++;
        }
        out[i] = steps;
    }
}

#define TILE 16
__global__ void transpose(const float *a, float *out, int n) {
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    if (left + tx < n && top + ty < n) tile[ty][tx] = a[(top + ty) * n + left + tx];
    __syncthreads();
    if (top + tx < n && left + ty < n) out[(left + ty) * n + top + tx] = tile[tx][ty];
}

__global__ void shuffle_sum(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = i < n ? x[i] : 0;
    for (int offset = 16; offset > 0; offset /= 2)
        value += __shfl_down_sync(0xffffffff, value, offset);
    if (threadIdx.x % 32 == 0 && i < n) out[i / 32] = value;
}

__global__ void grid_stride(const float *x, const float *y, float *out, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        out[i] = 2.0f * x[i] + y[i];
}
