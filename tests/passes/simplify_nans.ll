; A sum goes round its loop as it is, and becomes the GPU's NaN before its bits are stored. One that starts from memory
; may hold another NaN, which must stay if the loop does not run.
; CHECK: %sum = phi float [ 0.000000e+00, %entry ], [ %raw, %body ]
; CHECK: %other = phi float [ %step, %entry ], [ %otherKept, %body ]
; CHECK: %[[NAN:.*]] = fcmp uno float %sum
; CHECK: select i1 %[[NAN]]
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@site.0 = external global i64

define void @kernel(ptr %warp, ptr noalias %parameters) {
entry:
  %address = load i64, ptr %parameters
  %second = getelementptr i64, ptr %parameters, i64 1
  %step = load float, ptr %second
  %thread = call i32 @__heddle_register(i8 0)
  br label %head

head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi float [ 0.0, %entry ], [ %kept, %body ]
  %other = phi float [ %step, %entry ], [ %otherKept, %body ]
  %more = icmp ult i32 %i, %thread
  br i1 %more, label %body, label %done

body:
  %raw = fadd float %sum, %step
  %isNan = fcmp uno float %raw, %raw
  %kept = select i1 %isNan, float 0x7FFFFFFFE0000000, float %raw
  %otherRaw = fadd float %other, %step
  %otherIsNan = fcmp uno float %otherRaw, %otherRaw
  %otherKept = select i1 %otherIsNan, float 0x7FFFFFFFE0000000, float %otherRaw
  %next = add i32 %i, 1
  br label %head

done:
  %bits = bitcast float %sum to i32
  %otherBits = bitcast float %other to i32
  %both = xor i32 %bits, %otherBits
  %place = call ptr @__heddle_fast_write(ptr @site.0, i64 %address, ptr inttoptr (i64 u0x020404 to ptr), i64 0, i64 0, i64 0, i64 0, i32 0)
  store i32 %both, ptr %place
  ret void
}

declare i32 @__heddle_register(i8)
declare ptr @__heddle_fast_write(ptr, i64, ptr, i64, i64, i64, i64, i32)
