; The halves of a vector become one read, at the address that all lanes share plus an offset of 32 bits.
; CHECK: %[[BOTH:.*]] = call { i32, i32 } (...) @lane.call.2(i8 63, i32 {{[0-9]+}}, i64 %{{.*}}, i32 %
; CHECK-NOT: @lane.call
; CHECK: extractvalue { i32, i32 } %[[BOTH]], 1
; CHECK: call {} (...) @lane.call.0(i8 67,
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@site.0 = external global i64
@site.1 = external global i64
@site.2 = external global i64

; In place of a route stand the size, the alignment and the kin, a byte each.
define void @kernel(ptr %warp, ptr noalias %parameters) {
  %unset = alloca [32 x i8]
  %base = load i64, ptr %parameters
  %thread = call i32 @__heddle_register(i8 0)
  %index = zext i32 %thread to i64
  %offset = mul i64 %index, 8
  %low = add i64 %base, %offset
  %high = add i64 %low, 4
  %first = call ptr @__heddle_fast_read(ptr @site.0, i64 %low, ptr inttoptr (i64 u0x010804 to ptr), ptr %unset)
  %x = load i32, ptr %first
  %second = call ptr @__heddle_fast_read(ptr @site.1, i64 %high, ptr inttoptr (i64 u0x010404 to ptr), ptr %unset)
  %y = load i32, ptr %second
  %sum = add i32 %x, %y
  %place = call ptr @__heddle_fast_write(ptr @site.2, i64 %low, ptr inttoptr (i64 u0x020404 to ptr), i64 0, i64 0, i64 0, i64 0, i32 0)
  store i32 %sum, ptr %place
  ret void
}

declare i32 @__heddle_register(i8)
declare ptr @__heddle_fast_read(ptr, i64, ptr, ptr)
declare ptr @__heddle_fast_write(ptr, i64, ptr, i64, i64, i64, i64, i32)
