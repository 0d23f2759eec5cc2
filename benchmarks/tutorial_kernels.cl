// The kernels of tutorial_kernels.py in OpenCL. Each paragraph is compiled by itself.

kernel void vector_add(global const float *a, global const float *b, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = a[i] + b[i];
}

kernel void exp_tanh(global const float *x, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = exp(-x[i]) * tanh(x[i]);
}

kernel void stencil(global const float *u, global float *out, int n) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1) {
        int i = y * n + x;
        out[i] = 0.2f * (u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
    }
}

kernel void matmul(global const float *a, global const float *b, global float *out, int n) {
    int col = get_global_id(0);
    int row = get_global_id(1);
    if (row < n && col < n) {
        float total = 0;
        for (int k = 0; k < n; k++) total += a[row * n + k] * b[k * n + col];
        out[row * n + col] = total;
    }
}

#define TILE 16
kernel void tiled_matmul(global const float *a, global const float *b, global float *out, int n) {
    local float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int col = get_global_id(0);
    int row = get_global_id(1);
    float total = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
        tile_b[ty][tx] = col < n && start + ty < n ? b[(start + ty) * n + col] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) total += tile_a[ty][k] * tile_b[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < n && col < n) out[row * n + col] = total;
}

kernel void tree_sum(global const float *x, global float *out, int n) {
    local float partial[256];
    int t = get_local_id(0), i = get_global_id(0);
    partial[t] = i < n ? x[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (t < stride) partial[t] += partial[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) out[get_group_id(0)] = partial[0];
}

kernel void histogram(global const int *x, global int *out, int n) {
    local int counts[256];
    int t = get_local_id(0);
    counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_add(&counts[x[i]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&out[t], counts[t]);
}

kernel void all_pairs(global const float *x, global const float *y, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        float xi = x[i], yi = y[i], total = 0;
        for (int j = 0; j < n; j++) {
            float dx = x[j] - xi, dy = y[j] - yi;
            total += 1.0f / sqrt(dx * dx + dy * dy + 0.01f);
        }
        out[i] = total;
    }
}

kernel void gather(global const float *x, global const int *index, global float *out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = x[index[i]];
}

kernel void collatz(global const long *x, global int *out, int n) {
    int i = get_global_id(0);
    if (i < n) {
        long value = x[i];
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
kernel void transpose(global const float *a, global float *out, int n) {
    local float tile[TILE][TILE + 1];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (left + tx < n && top + ty < n) tile[ty][tx] = a[(top + ty) * n + left + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + tx < n && left + ty < n) out[(left + ty) * n + top + tx] = tile[tx][ty];
}

__attribute__((intel_reqd_sub_group_size(32)))
kernel void shuffle_sum(global const float *x, global float *out, int n) {
    int i = get_global_id(0);
    float value = i < n ? x[i] : 0;
    for (int offset = 16; offset > 0; offset /= 2)
        value += sub_group_shuffle_xor(value, offset);
    if (get_local_id(0) % 32 == 0 && i < n) out[i / 32] = value;
}

kernel void grid_stride(global const float *x, global const float *y, global float *out, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = 2.0f * x[i] + y[i];
}
