// The start of a program for NVRTC, after that of every CUDA file.
#pragma once
#undef __NVCC__
#define __CUDACC_RTC__ 1
#define __CUDACC_RTC_INT128__ 1
