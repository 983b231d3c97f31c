; The user's variable starts unset, and clang's copy of a parameter does not.
; CHECK: [[BYTE:%.*]] = call i8 @__heddle_unset(i32 2)
; CHECK-NEXT: call void @llvm.memset{{.*}}%value, i8 [[BYTE]], i64 4
; CHECK-NOT: call {{.*}}memset
define void @k(i32 %n) !dbg !4 {
  %n.addr = alloca i32
  %value = alloca i32
  store i32 %n, ptr %n.addr
  ret void
}

!nvvm.annotations = !{!0}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3}
!0 = !{ptr @k, !"kernel", i32 1}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "k.cu", directory: "/project")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "k", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
