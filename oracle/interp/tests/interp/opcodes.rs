//! The corners of single opcodes, from the IR's comments and the ISA manual.

use vouch_interp::eval::{binary, helper, rv, unary};
use vouch_ir::{BinaryOp, Helper, RvOp, Type, UnaryOp};

const BOX: u64 = 0xffff_ffff << 32;

#[test]
fn division_is_total() {
    assert_eq!(binary(BinaryOp::SDiv, Type::I8, 0x80, 0xff), 0x80);
    assert_eq!(binary(BinaryOp::UDiv, Type::I16, 7, 0), 0xffff);
    assert_eq!(binary(BinaryOp::SRem, Type::I32, 7, 0), 7);
    assert_eq!(rv(RvOp::Divuw, u64::MAX, 1), u64::MAX);
    assert_eq!(rv(RvOp::Remuw, 1 << 31, 1 << 32), 0xffff_ffff_8000_0000);
}

#[test]
fn conversions_saturate() {
    let nan = f64::NAN.to_bits();
    let negative_nan = 0xffff_8000 << 96;
    assert_eq!(rv(RvOp::FcvtWD, nan | 1 << 63, 0), 0x7fff_ffff);
    assert_eq!(rv(RvOp::FcvtWuD, nan, 0), u64::MAX);
    assert_eq!(rv(RvOp::FcvtLuD, (-1.0f64).to_bits(), 0), 0);
    assert_eq!(
        unary(UnaryOp::FloatToSInt, Type::F128, Type::I32, negative_nan),
        0x8000_0000
    );
    assert_eq!(
        helper(Helper::F128ToI64, &[0, 0xc000_4000 << 32]),
        Some([-2i64 as u64, 0])
    );
}

#[test]
fn a_nan_widens_to_f128_with_its_payload() {
    assert_eq!(
        helper(Helper::F64ToF128, &[0xfff0_0000_0000_0123]),
        Some([3 << 60, 0xffff_8000_0000_0012])
    );
    assert_eq!(
        helper(Helper::F32ToF128, &[0xff80_0123]),
        Some([0, 0xffff_8002_4600_0000])
    );
}

#[test]
fn nans_are_canonical() {
    assert_eq!(binary(BinaryOp::FDiv, Type::F64, 0, 0), 0x7ff8 << 48);
    assert_eq!(binary(BinaryOp::FDiv, Type::F128, 0, 0), 0x7fff_8000 << 96);
    assert_eq!(rv(RvOp::FaddS, 0x3f80_0000, BOX), BOX | 0x7fc0_0000);
    assert_eq!(rv(RvOp::FnegS, 0, 0), BOX | 0xffc0_0000);
    assert_eq!(
        helper(Helper::OrderF128, &[1, 0x7fff << 48, 0, 0]),
        Some([2, 0])
    );
}
