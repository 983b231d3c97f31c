// libcuda for a program that adds _v2 to each name that it looks up, as numba did before CUDA 13 gave these two a
// second form with another argument.
int cuCtxGetDevice(int* device);
int cuCtxSynchronize(void);

int cuCtxGetDevice_v2(int* device) { return cuCtxGetDevice(device); }
int cuCtxSynchronize_v2(void) { return cuCtxSynchronize(); }
